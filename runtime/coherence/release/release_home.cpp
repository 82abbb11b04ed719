// ReleaseProtocol as seen by a page's manager and by its home. release_cache.cpp has the rest.
#include "runtime/coherence/release/diff.hpp"
#include "runtime/coherence/release/release_protocol.hpp"

namespace yasmin::runtime {

void ReleaseProtocol::route(ReleaseVerb verb, std::uint32_t asker, Run run, Page& page) {
    const bool untouched = page.at_home && page.access == Access::none && !page.shared;
    const bool moves = (verb == ReleaseVerb::claim || (verb == ReleaseVerb::first_touch && untouched)) &&
                       (!page.pinned || asker == shape_.self);
    const std::uint32_t home = std::exchange(page.home, moves ? asker : page.home);
    const ReleaseVerb order = moves ? ReleaseVerb::hand_over : ReleaseVerb::serve;
    home == shape_.self ? obey(order, asker, run, page) : send(home, order, run, asker);
}

void ReleaseProtocol::obey(ReleaseVerb verb, std::uint32_t asker, Run run, Page& page) {
    if (!page.at_home) {
        if (page.asked == Access::none) fail("a page message names the wrong home");
        return early_.push_back({verb, run, asker});
    }
    if (verb == ReleaseVerb::hand_over) return hand_over(asker, run, page);
    // A thread that is about to write keeps its right to, and the copy is out of date from the start.
    const bool keep_writing = page.access == Access::write && page.write_holds > 0;
    if (page.access == Access::write && !keep_writing) {
        actions_.forbid_writes(run);
        page.access = Access::read;
    }
    send(asker, ReleaseVerb::copy, run, 0, contents_of(run, page));
    page.shared = true;
    page.contested |= keep_writing;
    if (keep_writing) unshare(run, page);
}

void ReleaseProtocol::hand_over(std::uint32_t heir, Run run, Page& page) {
    if (page.access == Access::write) actions_.forbid_writes(run);
    send(heir, ReleaseVerb::home, run, page.shared || page.access != Access::none, contents_of(run, page));
    page.at_home = page.shared = false;
    page.access = std::min(page.access, Access::read);
    if (page.access != Access::none) copies_ += run.count;
    if (page.manager == shape_.self) return;
    adopted_ -= run.count;
    host_.adopted_ -= run.count;
}

/// No notice can have overtaken the pages: what it is about is in them, or among the early diffs.
void ReleaseProtocol::become_home(Run run, Page& page, Bytes contents, bool shared) {
    if (page.has_twin()) fail("a page's home came to a host that had not claimed it");
    const Access level = std::exchange(page.asked, Access::none);
    page.at_home = true;
    page.overtaken = false;
    page.shared = shared;
    take_copy(run, page, contents, level);
    copies_ -= run.count;
    end_refresh(run, page);
    use_at_home(run, page, level);
    if (page.manager == shape_.self) return;
    adopted_ += run.count;
    host_.adopted_ += run.count;
}

void ReleaseProtocol::catch_up(Run arrived) {
    std::list<Early> waiting = std::exchange(early_, {});
    for (Early& early : waiting) {
        if (!early.run.overlaps(arrived)) {
            early_.push_back(std::move(early));
        } else if (early.verb == ReleaseVerb::diffs) {
            apply_diff(early.diff, frames_of(early.run));
            host_.settle(early.token);
        } else {
            table_.for_each_run(early.run,
                                [&](Run run, Page& page) { obey(early.verb, early.token, run, page); });
        }
    }
}

void ReleaseProtocol::take_diff(const DiffHead& head, Bytes diff, Ticket debt) {
    const Run run{head.page.offset};
    if (run.first >= shape_.pages) fail("a diff lies outside its segment");
    Page& page = table_[run.first];
    if (!head.routed && page.manager != shape_.self) fail("a diff names the wrong manager");
    if (!head.routed && page.home != shape_.self) {
        host_.queue_diff(page.home, {head.page, head.size, true}, diff, debt);
    } else if (page.at_home) {
        use_at_home(run, page, Access::read);
        apply_diff(diff, frames_of(run));
    } else if (page.asked != Access::none) {
        early_.push_back({ReleaseVerb::diffs, run, debt, copy_of(diff)});
        ++host_.debts_.at(debt).parts;
    } else {
        fail("a diff names the wrong home");
    }
}

void ReleaseProtocol::use_at_home(Run run, Page& page, Access level) {
    if (level == Access::write) unshare(run, page);
    const Access allowed = page.shared ? Access::read : Access::write;
    if (page.access == Access::none) actions_.install(run, {}, allowed);
    page.access = allowed;
}

/// One notice is enough until somebody fetches the pages again: whoever hears of a later write has heard of
/// it too.
void ReleaseProtocol::unshare(Run run, Page& page) {
    if (std::exchange(page.shared, false)) host_.note_written(id_, run);
}

/// The page goes with a lock and is likely to come back with it, so it stays writable here.
void ReleaseProtocol::offer(std::uint64_t number, std::uint32_t host) {
    Page& page = table_[number];
    if (!page.at_home || host == shape_.self) return;
    host_.tell(host);
    host_.send_in_order(host, release_message(ReleaseVerb::offer, host_.log_.total(), id_, {number}),
                        contents_of({number}, page));
    if (page.access != Access::write) {
        page.shared = true;
    } else if (!std::exchange(page.lent, true)) {
        lent_.push_back(number);
        host_.count_unreleased(1);
    }
}

bool ReleaseProtocol::pin(std::uint64_t number) {
    Page& page = table_[number];
    if (page.manager != shape_.self) fail("an atomic operation came to the wrong host");
    page.pinned = true;
    if (page.home == shape_.self) return page.at_home;
    if (page.asked != Access::none) return false;
    if (page.has_twin()) {
        stop_writing({number});
        host_.send_diffs();
    }
    ask(ReleaseVerb::claim, {number}, page, Access::read);
    return false;
}

std::byte* ReleaseProtocol::word_at(std::uint64_t offset) {
    const std::uint64_t number = offset / shape_.page_size;
    use_at_home({number}, table_[number], Access::read);
    return frames_ + offset;
}

void ReleaseProtocol::note_changed(std::uint64_t page) { unshare({page}, table_[page]); }

} // namespace yasmin::runtime
