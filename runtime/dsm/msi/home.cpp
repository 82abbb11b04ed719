// MsiPages as seen by a page's home.
#include "runtime/dsm/msi/msi_pages.hpp"

namespace yasmin::runtime {

/// The requester is the last owner itself if a push has crossed its request.
void MsiPages::forward(Run run, Page& page) {
    const auto [host, need, barriers] = page.first;
    outbox_.compose(page.owner, message_of(msg::ForwardedRequest{
                                    .pages = range_of(run),
                                    .access = need == Need::read ? Access::read : Access::write,
                                    .has_copy = need == Need::upgrade,
                                    .discard = need == Need::discard,
                                    .barriers = barriers,
                                    .requester = host}));
    if (forwards_.size() == kForwardsKept) forwards_.pop_back();
    forwards_.push_front({run, host, page.owner});
    if (need != Need::read) page.owner = host;
}

void MsiPages::push(std::uint64_t number, Host host) {
    if (table_[number].home == self_ && host != self_ && is_member(host))
        accept({host, Need::push}, {number});
}

void MsiPages::take(Host from, const msg::Writeback& writeback, Run pages, Bytes contents) {
    const bool has_heir = writeback.heir != kNoHost;
    if (contents.empty() || writeback.heir == self_ || (has_heir && !is_member(writeback.heir)))
        fail("a page message is malformed");
    require_home(pages, self_);
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.owned) fail("a page came back that was not out");
        if (page.owner != from) return refuse_writeback(from, run, page, slice(contents, pages, run));
        install(run, page, slice(contents, pages, run), Access::write);
        page.owner = self_;
        page.owned = true;
    });
    events_.on_arrival(id_, pages, contents.size());
    notify(pages);
    if (has_heir) offer(pages, writeback.heir, Access::none);
}

/// The request of the host's successor has crossed the writeback, and waits there for the pages.
void MsiPages::refuse_writeback(Host from, Run run, const Page& page, Bytes contents) {
    const bool is_shared = page.access != Access::none;
    const msg::PageGrant grant{.pages = range_of(run),
                               .access = is_shared ? Access::read : Access::write,
                               .pushed = true,
                               .refused = true};
    const std::size_t size = run.count * page_size_;
    std::byte* const payload = outbox_.compose(from, message_of(grant, size));
    is_shared ? memory_.read(run.first * page_size_, {payload, size}) : copy_bytes(payload, contents);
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
        if (page.owned && page.sharers == 0 && page.awaited == 0) return make_blank(run, page);
        rest = std::min(rest, run.first);
        if (!std::exchange(page.requested, true)) enqueue({self_, Need::discard}, run, page);
    });
    if (rest < pages.end()) serve({rest, pages.end() - rest});
    return rest;
}

Host MsiPages::holder(std::uint64_t number, Host waiter) {
    const Page& page = table_[number];
    if (page.owned) {
        const auto sharer = std::ranges::find_if(hosts_, [&](Host host) {
            return page.awaited > 0 && (page.sharers & sharer_bit(host)) && host != page.first.host &&
                   host != self_;
        });
        return sharer == hosts_.end() ? self_ : *sharer;
    }
    if (page.home != self_) return kNoHost;
    // Those that wait here do so behind the home's own request.
    const Host requester = page.first.host == waiter ? self_ : waiter;
    const auto last = std::ranges::find_if(forwards_, [&](const Forward& forward) {
        return forward.requester == requester && forward.pages.overlaps({number});
    });
    return last == forwards_.end() ? page.owner : last->owner;
}

} // namespace yasmin::runtime
