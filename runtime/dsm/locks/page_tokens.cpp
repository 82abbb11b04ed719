#include "runtime/dsm/locks/page_tokens.hpp"

namespace yasmin::runtime {

std::uint64_t PageTokens::request(HostedSegment& segment, Run pages) {
    const Id id = segment.plan.id;
    const std::size_t before = requested_.size();
    const auto lacks = [&](std::uint64_t page) {
        return !token_of(segment, page).is_here() && requested_.insert({id, page}).second;
    };
    for (Run run{pages.first, 0}; run.end() < pages.end();) {
        run = {run.end(), 0};
        const Host home = segment.home_of(run.first * page_size());
        while (run.end() < pages.end() && run.count < TokenDirectory::longest_run() &&
               segment.home_of(run.end() * page_size()) == home && lacks(run.end())) {
            ++run.count;
        }
        if (run.count > 0) send_(home, message_of(msg::PageTokenRequest{{id, run.first, run.count}}), {});
        run.count = std::max<std::uint64_t>(run.count, 1);
    }
    return requested_.size() - before;
}

void PageTokens::for_each_known_lock(HostedSegment& segment, Run pages,
                                     FunctionRef<void(const LockWord&)> visit) {
    const std::uint64_t locks = page_size() / SegmentPlan::kLockSize;
    const std::atomic<LockWord::State>* const words = segment.memory.lock_words();
    for (std::uint64_t page = pages.first; page < pages.end(); ++page) {
        if (!token_of(segment, page).is_used()) continue; // reading would give its words memory
        for (std::uint64_t lock = page * locks; lock < (page + 1) * locks; ++lock) {
            if (words[lock] & LockWord::kKnown) visit(word_at(segment, lock * SegmentPlan::kLockSize));
        }
    }
}

void PageTokens::take(HostedSegment& segment, const msg::PageTokenRevoke& revoke) {
    const Run pages = revoke.pages.run();
    std::uint64_t given_up = pages.first;
    for (; given_up < pages.end(); ++given_up) {
        const PageToken token = token_of(segment, given_up);
        if (!token.is_here()) fail("a page's locks are revoked that were not granted");
        if (!token.give_up()) break;
    }
    const bool refused = given_up < pages.end();
    std::vector<msg::LockIndex> kept;
    if (refused) {
        while (given_up > pages.first) token_of(segment, --given_up).take();
    } else {
        for_each_known_lock(segment, pages, [&](const LockWord& lock) {
            if (LockWord::token(lock.forget_if_idle(Access::write)) != Access::none)
                kept.push_back(TokenDirectory::index_of(pages, lock.place.offset));
        });
    }
    send_(segment.home_of(pages.first * page_size()), message_of(msg::PageTokenReturn{revoke.pages, refused}),
          std::as_bytes(std::span(kept)));
}

void PageTokens::take(HostedSegment& segment, const msg::PageTokenGrant& grant, Bytes excepted) {
    const Run pages = grant.pages.run();
    for (std::uint64_t page = pages.first; page < pages.end(); ++page) {
        if (requested_.erase({segment.plan.id, page}) == 0)
            fail("a page's locks came that were not asked for");
    }
    if (grant.refused) return;
    for_each_known_lock(segment, pages, [](const LockWord& lock) { lock.forget_if_idle(Access::none); });
    while (!excepted.empty()) {
        const LockWord lock = word_at(segment, TokenDirectory::take_offset(pages, excepted));
        lock.word |= LockWord::kKnown;
        token_of(segment, lock.place.offset / page_size()).note_used();
        memory_.note_word(lock.place);
    }
    for (std::uint64_t page = pages.first; page < pages.end(); ++page) token_of(segment, page).take();
}

} // namespace yasmin::runtime
