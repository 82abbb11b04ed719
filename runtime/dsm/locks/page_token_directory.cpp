// TokenDirectory's part in moving page tokens. token_directory.cpp has the single locks.
#include "runtime/dsm/locks/token_directory.hpp"

namespace yasmin::runtime {

std::uint64_t TokenDirectory::take_offset(Run pages, Bytes& indices) {
    const std::uint64_t within = runtime::take<msg::LockIndex>(indices) * SegmentPlan::kLockSize;
    if (within >= pages.count * page_size()) fail("a lock message is malformed");
    return pages.first * page_size() + within;
}

TokenDirectory::Segment& TokenDirectory::segment_named(Id id) {
    const auto found = segments_.find(id);
    if (found != segments_.end()) return found->second;
    const auto at_home = [this](std::uint64_t) { return Page{home_}; };
    return segments_.emplace(id, Segment{{}, {longest_run(), at_home}}).first->second;
}

TokenDirectory::Page TokenDirectory::Segment::page_of(std::uint64_t offset, Host home) {
    Page found{home};
    pages.for_each_known_run({offset / page_size()}, [&](Run, const Page& page) { found = page; });
    return found;
}

void TokenDirectory::receive(Host from, const msg::PageTokenRequest& request, Bytes) {
    const Id id = request.pages.segment;
    Segment& segment = segment_named(id);
    segment.pages.for_each_run(request.pages.run(), [&](Run run, Page& page) {
        const msg::PageRange range{id, run.first, run.count};
        if (page.next != kNoHost || page.owner == from)
            return send_(from, message_of(msg::PageTokenGrant{range, true}), {});
        // The owner will name those of its tokens that it keeps.
        for (auto lock = segment.first_lock(run.first); lock != segment.first_lock(run.end());)
            lock = lock->second.is_only_at(page.owner) ? segment.locks.erase(lock) : std::next(lock);
        page.next = from;
        send_(page.owner, message_of(msg::PageTokenRevoke{range}), {});
    });
}

void TokenDirectory::receive(Host from, const msg::PageTokenReturn& answer, Bytes kept) {
    const Id id = answer.pages.segment;
    Segment& segment = segment_named(id);
    while (!kept.empty())
        segment.locks.try_emplace(take_offset(answer.pages.run(), kept), Entry{.holders = {from}});
    segment.pages.for_each_run(answer.pages.run(), [&](Run run, Page& page) {
        if (page.owner != from || page.next == kNoHost)
            fail("a page's locks came back that were not revoked");
        const Host requester = std::exchange(page.next, kNoHost);
        std::vector<msg::LockIndex> excepted;
        if (!answer.refused) {
            page.owner = requester;
            for (auto lock = segment.first_lock(run.first); lock != segment.first_lock(run.end()); ++lock)
                excepted.push_back(index_of(run, lock->first));
        }
        send_(requester, message_of(msg::PageTokenGrant{{id, run.first, run.count}, answer.refused}),
              std::as_bytes(std::span(excepted)));
    });
}

} // namespace yasmin::runtime
