// MsiPages as seen by a host that uses pages.
#include "runtime/dsm/msi/msi_pages.hpp"
#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

MsiPages::MsiPages(const Context& context)
    : Pages(context), hosts_(context.plan.layout.hosts()), table_(longest_run_, [this](std::uint64_t page) {
          const Host home = first_home_of(page);
          return Page{.home = home, .owner = home, .owned = home == self_, .blank = home == self_};
      }) {}

bool MsiPages::Page::is_pinned_above(Access level) const {
    return (pins.writers > 0 && access == Access::write && level < Access::write) ||
           (pins.readers > 0 && access >= Access::read && level < Access::read);
}

void MsiPages::request(Run pages, Access level) {
    bool any_here = false;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access >= level || page.requested) return;
        page.requested = true;
        const Request own{self_,
                          level == Access::read         ? Need::read
                          : page.access == Access::read ? Need::upgrade
                                                        : Need::write,
                          events_.barriers_entered()};
        if (page.owned || page.home == self_) {
            enqueue(own, run, page);
            any_here = true;
        } else {
            page.claimed = level == Access::write;
            ask(page.claimed ? page.home : page.owner, run, own);
        }
    });
    if (any_here) serve(pages);
}

void MsiPages::ask(Host host, Run run, Request request) {
    const Access access = request.need == Need::read ? Access::read : Access::write;
    outbox_.compose(
        host, message_of(msg::PageRequest{
                  range_of(run), access, request.need == Need::upgrade, request.barriers, {}, request.host}));
}

void MsiPages::unpin(std::uint64_t number, Access level) {
    Page& page = table_[number];
    YASMIN_INVARIANT(page.pins[level] > 0);
    --page.pins[level];
    if (!std::exchange(page.contested, false)) return;
    page.owned ? serve({number}) : invalidate({number}, page);
}

void MsiPages::receive(Host from, const Message& message, Bytes contents) {
    using namespace msg;
    const bool known =
        is_member(from) &&
        dispatch<PageRequest, ForwardedRequest, PageGrant, Invalidate, InvalidateAck, Writeback, CopyDropped>(
            message,
            [&](const auto& body) { take(from, body, checked_run(body.pages, contents), contents); });
    if (!known) fail("a page message names a segment of another kind, or of other hosts");
}

void MsiPages::require_home(Run pages, Host home) {
    table_.for_each_run(pages, [&](Run, const Page& page) {
        if (page.home != home) fail("a page message names the wrong home");
    });
}

void MsiPages::take(Host from, const msg::PageGrant& grant, Run pages, Bytes contents) {
    if (grant.access != Access::read && grant.access != Access::write) fail("a page message is malformed");
    if (grant.discarded) require_home(pages, self_);
    if (grant.refused) require_home(pages, from);
    if (grant.access == Access::read && !grant.refused) copies_[from].note_received();
    bool any_waits = false;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.owned) fail("a page was granted to its owner");
        if (grant.discarded) {
            make_blank(run, page);
        } else {
            if (page.access == Access::none && contents.empty() && !grant.zeroes)
                fail("a page was granted without its contents");
            install(run, page, slice(contents, pages, run), grant.access);
        }
        page.owned = grant.access == Access::write || grant.refused;
        if (page.owned && grant.access == Access::read) page.sharers = sharer_bit(from);
        if (!grant.pushed) page.requested = page.claimed = false;
        any_waits |= page.first.host != kNoHost;
    });
    events_.on_arrival(id_, pages, contents.size());
    notify(pages);
    if (any_waits) serve(pages);
}

/// A copy that is here already is current, or it would have been invalidated.
void MsiPages::install(Run run, Page& page, Bytes contents, Access access) {
    if (page.access == Access::none) {
        memory_.install(run, contents, access);
        if (page.home != self_) cached_ += run.count;
    } else if (page.access < access && page.pins.writers == 0) { // resuming a writer does the same
        memory_.allow_writes(run);
    }
    page.access = std::max(page.access, access);
}

void MsiPages::take(Host from, const msg::Invalidate& order, Run pages, Bytes) {
    const bool is_wanted = order.requester != kNoHost;
    if (is_wanted && !is_member(order.requester)) fail("a page message is malformed");
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.owned) fail("a page was invalidated at its owner");
        if (is_wanted && page.access != Access::none) {
            events_.on_demand(id_, run, order.requester, Access::none);
            events_.on_remote_miss(id_, run, order.requester, Access::none, order.barriers);
        }
        // An owner that writes its page again is likely to keep it.
        if (page.home != self_) page.owner = order.requester == from ? from : page.home;
        page.invalidator = from;
        invalidate(run, page);
    });
    if (!is_wanted) forget_idle(pages);
}

void MsiPages::invalidate(Run run, Page& page) {
    page.contested = note_contested(run, page.is_pinned_above(Access::none));
    if (page.contested) return;
    lower(run, page, Access::none, std::exchange(page.invalidator, kNoHost),
          message_of(msg::InvalidateAck{range_of(run)}), false);
}

/// The message is composed while the pages cannot change and are still there, and leaves when they are gone.
void MsiPages::lower(Run run, Page& page, Access keep, Host to, Message message, bool with_contents) {
    YASMIN_INVARIANT(!page.is_pinned_above(keep) && (page.access != Access::none || !with_contents));
    if (page.access == Access::write) memory_.write_protect(run);
    if (to != kNoHost) {
        message.size = with_contents ? run.count * page_size_ : 0;
        std::byte* const payload = outbox_.compose(to, message);
        if (with_contents) memory_.read(run.first * page_size_, {payload, message.size});
    }
    if (page.access != Access::none && keep == Access::none) {
        memory_.remove(run);
        if (page.home != self_) cached_ -= run.count;
    }
    page.access = std::min(page.access, keep);
}

void MsiPages::evict(Run pages) {
    bool any_owned = false;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.home == self_ || page.requested || page.pins.any() || page.first.host != kNoHost) return;
        page.owner = page.home;
        if (page.owned) {
            enqueue({page.home, Need::evict}, run, page);
            leaving_ += run.count;
            any_owned = true;
        } else if (page.access != Access::none) {
            // A sharer leaves silently, and will acknowledge an invalidation all the same.
            lower(run, page, Access::none, kNoHost, {}, false);
            events_.on_eviction(id_, run);
        }
    });
    if (any_owned) serve(pages);
}

} // namespace yasmin::runtime
