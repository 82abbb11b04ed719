// MsiPages as seen by a page's home. cache.cpp has the other side.
#include "runtime/dsm/msi/msi_pages.hpp"
#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

std::uint64_t MsiPages::sharer_bit(Host host) const {
    const std::size_t number = std::lower_bound(hosts_.begin(), hosts_.end(), host) - hosts_.begin();
    return std::uint64_t{1} << number % kSharerBits;
}

void MsiPages::take(Host from, const msg::PageRequest& request, Run pages, Bytes) {
    require_home(pages, self_);
    const Need need = request.access == Access::read ? Need::read
                      : request.has_copy             ? Need::upgrade
                                                     : Need::write;
    const Access keep = need == Need::read ? Access::read : Access::none;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access > keep) events_.on_demand(id_, run, from, keep);
        enqueue({from, need}, run, page);
    });
    serve(pages);
}

void MsiPages::push(std::uint64_t number, Host host) {
    Page& page = table_[number];
    if (page.home != self_ || host == self_ || !std::binary_search(hosts_.begin(), hosts_.end(), host))
        return;
    enqueue({host, Need::push}, {number}, page);
    serve({number});
}

void MsiPages::take(Host from, const msg::InvalidateAck& ack, Run pages, Bytes contents) {
    require_home(pages, self_);
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.awaited == 0) fail("a page came back that was not out");
        --page.awaited;
        // A bit that stands for several hosts goes with the last of them, and so does the requester's, which
        // would not prove that it has a copy.
        if (hosts_.size() <= kSharerBits) {
            page.sharers &= ~sharer_bit(from);
        } else if (page.awaited == 0) {
            page.sharers = 0;
        }
        if (ack.discarded && page.need == Need::discard && page.owner == from) {
            page.owner = kNoHost;
            page.blank = true;
        }
        take_back(from, run, page, slice(contents, pages, run), ack.kept);
    });
    events_.on_arrival(id_, pages, contents.size());
    serve(pages);
}

void MsiPages::take(Host from, const msg::Writeback&, Run pages, Bytes contents) {
    require_home(pages, self_);
    table_.for_each_run(pages, [&](Run run, Page& page) {
        take_back(from, run, page, slice(contents, pages, run), Access::none);
    });
    events_.on_arrival(id_, pages, contents.size());
    serve(pages);
}

void MsiPages::take_back(Host from, Run run, Page& page, Bytes contents, Access kept) {
    if (contents.empty() == (page.owner == from)) fail("a page came back that was not out");
    if (contents.empty()) return;
    YASMIN_INVARIANT(page.access == Access::none);
    const bool shared = kept == Access::read;
    page.owner = kNoHost;
    page.sharers = shared ? sharer_bit(from) : 0;
    page.access = shared ? Access::read : Access::write;
    memory_.install(run, contents, page.access);
    notify(run);
}

void MsiPages::enqueue(Request request, Run run, Page& page) {
    if (page.requester == kNoHost) {
        page.requester = request.host;
        page.need = request.need;
        return;
    }
    for (std::uint64_t number = run.first; number < run.end(); ++number) queues_[number].push_back(request);
    page.queued = true;
}

/// Looks only at the first request for each page, so the work does not grow with the number that wait.
void MsiPages::serve(Run pages) {
    for (bool more = true; std::exchange(more, false);) {
        table_.for_each_run(pages, [&](Run run, Page& page) {
            if (page.requester == kNoHost || !advance(run, page)) return;
            page.requester = kNoHost;
            page.need = {};
            more |= page.queued;
        });
        for (std::uint64_t number = pages.first; more && number < pages.end(); ++number) {
            Page& page = table_[number];
            if (page.requester != kNoHost || !page.queued) continue;
            std::list<Request>& queue = queues_.at(number);
            enqueue(queue.front(), {number}, page);
            queue.pop_front();
            page.queued = !queue.empty();
            if (!page.queued) queues_.erase(number);
        }
    }
}

/// Takes the first request as far as it can go. True when it is answered.
bool MsiPages::advance(Run run, Page& page) {
    if (page.awaited > 0 || invalidate_others(run, page)) return false;
    if (page.requester == self_) return grant_to_self(run, page), true;
    page.contested =
        note_contested(run, page.is_pinned_above(page.need == Need::read ? Access::read : Access::none));
    if (page.contested) return false;
    return grant_to_other(run, page), true;
}

/// Invalidates or downgrades the copies at third hosts that stand in the way, and tells whether there were
/// any.
bool MsiPages::invalidate_others(Run run, Page& page) {
    const auto send = [&](Host host, Access keep) {
        outbox_.compose(host, message_of(msg::Invalidate{
                                  range_of(run), keep, page.need == Need::discard, {}, page.requester}));
        ++page.awaited;
    };
    if (page.owner != kNoHost && page.owner != page.requester) {
        send(page.owner, page.need == Need::read ? Access::read : Access::none);
    } else if (page.need != Need::read && page.sharers != 0) {
        for (std::size_t number = 0; number < hosts_.size(); ++number) {
            const Host host = hosts_[number];
            if ((page.sharers >> number % kSharerBits & 1) && host != page.requester && host != self_)
                send(host, Access::none);
        }
    }
    return page.awaited > 0;
}

void MsiPages::grant_to_self(Run run, Page& page) {
    YASMIN_INVARIANT(page.owner == kNoHost && (page.blank || page.access != Access::none));
    if (page.need == Need::discard) {
        make_blank(run, page);
    } else {
        page.access = page.sharers == 0 ? Access::write : Access::read;
        if (page.blank) memory_.install(run, {}, page.access);
        page.blank = false;
    }
    page.requested = false;
    notify(run);
}

/// For pages that no other host has. A pin is no obstacle: its thread is done with memory that is freed.
void MsiPages::make_blank(Run run, Page& page) {
    if (page.access != Access::none) memory_.remove(run);
    page.access = Access::none;
    page.blank = true;
}

std::uint64_t MsiPages::discard_or_request(Run pages) {
    std::uint64_t rest = pages.end();
    table_.for_each_known_run(pages, [&](Run run, Page& page) {
        if (page.home != self_) fail("pages are discarded away from their home");
        if (page.owner == kNoHost && page.sharers == 0 && page.awaited == 0) return make_blank(run, page);
        rest = std::min(rest, run.first);
        if (!std::exchange(page.requested, true)) enqueue({self_, Need::discard}, run, page);
    });
    if (rest < pages.end()) serve({rest, pages.end() - rest});
    return rest;
}

void MsiPages::grant_to_other(Run run, Page& page) {
    const bool exclusive = page.need != Need::read;
    msg::PageGrant grant{range_of(run), exclusive ? Access::write : Access::read};
    grant.pushed = page.need == Need::push;
    if (page.owner == page.requester) { // a push has crossed the request
        if (!grant.pushed) outbox_.compose(page.requester, message_of(grant));
        return;
    }
    const std::uint64_t bit = sharer_bit(page.requester);
    const bool has_copy = page.need == Need::upgrade && (page.sharers & bit);
    grant.zeroes = page.blank;
    lower(run, page, exclusive ? Access::none : Access::read, page.requester, message_of(grant),
          !has_copy && !page.blank);
    page.sharers = exclusive ? 0 : page.sharers | bit;
    if (exclusive) {
        page.owner = page.requester;
        page.blank = false;
    }
}

Host MsiPages::holder(std::uint64_t number) {
    const Page& page = table_[number];
    if (page.owner != kNoHost) return page.owner;
    const auto sharer = std::find_if(hosts_.begin(), hosts_.end(), [&](Host host) {
        return page.awaited > 0 && (page.sharers & sharer_bit(host)) && host != page.requester &&
               host != self_;
    });
    return sharer == hosts_.end() ? self_ : *sharer;
}

} // namespace yasmin::runtime
