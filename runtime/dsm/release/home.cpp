// ReleasePages as seen by a page's manager and by its home. cache.cpp has the rest.
#include "runtime/dsm/release/diff.hpp"
#include "runtime/dsm/release/release_pages.hpp"

namespace yasmin::runtime {

void ReleasePages::take(Host from, const msg::Fetch& request, Run run, Page& page, Bytes) {
    if (page.manager != self_ || page.home == from) fail("a page message names the wrong manager");
    forward(request.wish, from, run, page);
}

void ReleasePages::forward(Wish wish, Host requester, Run run, Page& page) {
    const bool untouched = page.at_home && page.access == Access::none && !page.shared;
    const bool moves = (wish == Wish::home || (wish == Wish::first_touch && untouched)) &&
                       (!page.stays || requester == self_);
    const Host home = std::exchange(page.home, moves ? requester : page.home);
    home == self_ ? serve(requester, moves, run, page)
                  : outbox_.send(home, message_of(msg::ForwardedFetch{range_of(run), requester, moves}));
}

void ReleasePages::take(Host from, const msg::ForwardedFetch& request, Run run, Page& page, Bytes) {
    if (page.manager != from || request.requester >= outbox_.topology().hosts)
        fail("a page message names the wrong host");
    serve(request.requester, request.moves_home, run, page);
}

void ReleasePages::serve(Host requester, bool moves_home, Run run, Page& page) {
    if (!page.at_home) {
        if (page.requested == Access::none) fail("a page message names the wrong home");
        return early_[run.first / kBlock].push_back({run, requester, moves_home});
    }
    if (moves_home) return transfer_home(requester, run, page);
    // A thread that is about to write keeps its right to, and the copy is out of date from the start.
    const bool keep_writing = page.access == Access::write && page.pins.writers > 0;
    if (page.access == Access::write && !keep_writing) {
        memory_.write_protect(run);
        page.access = Access::read;
    }
    outbox_.send(requester, message_of(msg::PageCopy{range_of(run)}), contents_of(run, page));
    page.shared = true;
    page.contested |= note_contested(run, keep_writing);
    if (keep_writing) unshare(run, page);
}

void ReleasePages::transfer_home(Host to, Run run, Page& page) {
    if (page.access == Access::write) memory_.write_protect(run);
    outbox_.send(to, message_of(msg::HomeTransfer{range_of(run), page.shared || page.access != Access::none}),
                 contents_of(run, page));
    page.at_home = page.shared = false;
    page.access = std::min(page.access, Access::read);
    if (page.access != Access::none) copies_ += run.count;
    if (page.manager == self_) return;
    adopted_ -= run.count;
    host_.adopted_ -= run.count;
}

/// No notice can have overtaken the pages: what it is about is in them, or among the early diffs.
void ReleasePages::take(Host, const msg::HomeTransfer& transfer, Run run, Page& page, Bytes contents) {
    if (page.has_twin()) fail("a page's home came to a host that had not claimed it");
    const Access level = end_request(page);
    page.at_home = true;
    page.overtaken = false;
    page.shared = transfer.shared;
    take_copy(run, page, contents, level);
    copies_ -= run.count;
    end_refresh(run, page);
    use_at_home(run, page, level);
    if (page.manager == self_) return;
    adopted_ += run.count;
    host_.adopted_ += run.count;
}

void ReleasePages::serve_early(Run arrived) {
    for (std::uint64_t block = arrived.first / kBlock; block * kBlock < arrived.end(); ++block) {
        const auto waiting = early_.extract(block);
        if (!waiting) continue;
        for (Early& early : waiting.mapped()) {
            if (!early.run.overlaps(arrived)) {
                early_[block].push_back(std::move(early));
            } else if (early.requester == kNoHost) {
                apply_diff(early.diff, frames_of(early.run));
                host_.finish_part(early.batch);
            } else {
                table_.for_each_run(early.run, [&](Run run, Page& page) {
                    serve(early.requester, early.moves_home, run, page);
                });
            }
        }
    }
}

void ReleasePages::take_diff(const msg::DiffHead& head, Bytes diff, BatchId batch) {
    const Run run{head.page};
    if (run.first >= page_count_) fail("a diff lies outside its segment");
    Page& page = table_[run.first];
    if (!head.forwarded && page.manager != self_) fail("a diff names the wrong manager");
    if (!head.forwarded && page.home != self_) {
        host_.queue_diff(page.home, {id_, head.page, head.size, true}, diff, batch);
    } else if (page.at_home) {
        use_at_home(run, page, Access::read);
        apply_diff(diff, frames_of(run));
    } else if (page.requested != Access::none) {
        early_[run.first / kBlock].push_back({.run = run, .batch = batch, .diff = copy_of(diff)});
        ++host_.outstanding_.at(batch).parts;
    } else {
        fail("a diff names the wrong home");
    }
}

void ReleasePages::use_at_home(Run run, Page& page, Access level) {
    if (level == Access::write) unshare(run, page);
    const Access allowed = page.shared ? Access::read : Access::write;
    if (page.access == Access::none) memory_.install(run, {}, allowed);
    page.access = allowed;
}

/// One notice is enough until somebody fetches the pages again: whoever hears of a later write has heard of
/// it too.
void ReleasePages::unshare(Run run, Page& page) {
    if (std::exchange(page.shared, false)) host_.note_written(id_, run);
}

/// The page goes with a lock and is likely to come back with it, so it stays writable here.
void ReleasePages::push(std::uint64_t number, Host host) {
    Page& page = table_[number];
    if (!page.at_home || host == self_) return;
    host_.send_notices(host);
    host_.send_in_order(host, message_of(msg::CopyPush{range_of({number}), host_.log_.total()}),
                        contents_of({number}, page));
    if (page.access != Access::write) {
        page.shared = true;
    } else if (!std::exchange(page.pushed, true)) {
        pushed_.push_back(number);
        host_.count_unreleased(1);
    }
}

/// True once the home is here; until then the page is requested.
bool ReleasePages::claim_for_good(std::uint64_t number) {
    Page& page = table_[number];
    if (page.manager != self_) fail("an atomic operation came to the wrong host");
    page.stays = true;
    if (page.home == self_) return page.at_home;
    if (page.requested != Access::none) return false;
    if (page.has_twin()) {
        stop_writing({number});
        host_.send_diffs();
    }
    fetch(Wish::home, {number}, page, Access::read);
    return false;
}

/// To the other hosts this is the manager writing zeroes: their copies go with its notice.
std::uint64_t ReleasePages::discard_or_request(Run pages) {
    for (auto twin = twins_.lower_bound(pages.first); twin != twins_.end() && twin->first < pages.end();)
        stop_writing({twin++->first});
    host_.send_diffs();
    std::uint64_t rest = pages.end();
    table_.for_each_known_run(pages, [&](Run run, Page& page) {
        if (page.manager != self_) fail("pages are discarded away from their manager");
        if (!page.at_home) {
            rest = std::min(rest, run.first);
            if (page.requested == Access::none) fetch(Wish::home, run, page, Access::read);
            return;
        }
        unshare(run, page);
        page.stays = false;
        page.streak = 0;
        if (std::exchange(page.access, Access::none) != Access::none) memory_.remove(run);
    });
    return rest;
}

void ReleasePages::apply_at_manager(std::uint64_t offset, const Atomic& atomic,
                                    std::function<void(std::uint64_t)> done) {
    const std::uint64_t number = offset / page_size_;
    if (!claim_for_good(number)) {
        wait_for(number, [=, this, done = std::move(done)] { apply_at_manager(offset, atomic, done); });
        return;
    }
    use_at_home({number}, table_[number], Access::read);
    const std::uint64_t old = atomic.apply(frames_ + offset);
    if (Atomic{Atomic::Op::load, atomic.width}.apply(frames_ + offset) != old)
        unshare({number}, table_[number]);
    done(old);
}

} // namespace yasmin::runtime
