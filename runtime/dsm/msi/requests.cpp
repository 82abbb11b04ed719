// The requests for pages that wait at a host, which takes them in turn.
#include "runtime/dsm/msi/msi_pages.hpp"

namespace yasmin::runtime {

void MsiPages::take(Host, const msg::PageRequest& request, Run pages, Bytes) {
    if (request.access == Access::read)
        return accept({request.requester, Need::read, request.barriers}, pages);
    require_home(pages, self_);
    accept({request.requester, request.has_copy ? Need::upgrade : Need::write, request.barriers}, pages);
}

void MsiPages::take(Host from, const msg::ForwardedRequest& request, Run pages, Bytes) {
    require_home(pages, from);
    const Need need = request.access == Access::read ? Need::read
                      : request.discard              ? Need::discard
                      : request.has_copy             ? Need::upgrade
                                                     : Need::write;
    if (need == Need::discard && request.requester != from) fail("a page message is malformed");
    accept({request.requester, need, request.barriers}, pages);
}

void MsiPages::accept(Request request, Run pages) {
    if (!is_member(request.host)) fail("a page message is malformed");
    table_.for_each_run(pages, [&](Run run, Page& page) { enqueue(request, run, page); });
    serve(pages);
    if (request.need == Need::discard) forget_idle(pages);
}

void MsiPages::enqueue(Request request, Run run, Page& page) {
    if (page.first.host == kNoHost) return void(page.first = request);
    for (std::uint64_t number = run.first; number < run.end(); ++number) queues_[number].push_back(request);
    page.queued = true;
}

/// Looks only at the first request for each page, so the work does not grow with the number that wait.
void MsiPages::serve(Run pages) {
    for (bool more = true; std::exchange(more, false);) {
        table_.for_each_run(pages, [&](Run run, Page& page) {
            if (page.first.host == kNoHost || !advance(run, page)) return;
            page.first = {};
            page.demanded = false;
            more |= page.queued;
        });
        for (std::uint64_t number = pages.first; more && number < pages.end(); ++number) {
            Page& page = table_[number];
            if (page.first.host != kNoHost || !page.queued) continue;
            std::list<Request>& queue = queues_.at(number);
            page.first = queue.front();
            queue.pop_front();
            page.queued = !queue.empty();
            if (!page.queued) queues_.erase(number);
        }
    }
}

/// Takes the first request as far as it can go. True when this host is done with it.
bool MsiPages::advance(Run run, Page& page) {
    if (page.owned) return answer(run, page);
    if (page.home == self_) {
        if (page.owner == self_) return false; // the page is on its way here
        if (page.first.need != Need::push) forward(run, page);
        return true;
    }
    // Only this host can serve its successor, so the page is sure to come.
    const bool is_successor = page.first.host != self_ && page.first.need != Need::read;
    if (is_successor || page.claimed) return false;
    page.claimed = page.first.need != Need::read; // its own upgrade, which a successor came before
    ask(page.home, run, page.first);
    return true;
}

} // namespace yasmin::runtime
