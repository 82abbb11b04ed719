// MsiPages as seen by a host that uses pages. directory.cpp has the home's side.
#include "runtime/dsm/msi/msi_pages.hpp"
#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

MsiPages::MsiPages(const Context& context)
    : Pages(context),
      hosts_(context.plan.layout.hosts()),
      table_(longest_run_, [this](std::uint64_t page) { return Page{.home = first_home_of(page)}; }) {}

bool MsiPages::Page::is_pinned_above(Access level) const {
    return (pins.writers > 0 && access == Access::write && level < Access::write) ||
           (pins.readers > 0 && access >= Access::read && level < Access::read);
}

void MsiPages::request(Run pages, Access level) {
    bool any_at_home = false;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access >= level || page.requested) return;
        page.requested = true;
        if (page.home == self_) {
            enqueue({self_, level == Access::write ? Need::write : Need::read}, run, page);
            any_at_home = true;
        } else {
            outbox_.compose(page.home,
                            message_of(msg::PageRequest{range_of(run), level, page.access == Access::read}));
        }
    });
    if (any_at_home) serve(pages);
}

void MsiPages::unpin(std::uint64_t number, Access level) {
    Page& page = table_[number];
    YASMIN_INVARIANT(page.pins[level] > 0);
    --page.pins[level];
    if (!std::exchange(page.contested, false)) return;
    page.home == self_ ? serve({number}) : invalidate({number}, page);
}

void MsiPages::receive(Host from, const Message& message, Bytes contents) {
    const bool known =
        std::binary_search(hosts_.begin(), hosts_.end(), from) &&
        msg::dispatch<msg::PageRequest, msg::PageGrant, msg::Invalidate, msg::InvalidateAck, msg::Writeback>(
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
    require_home(pages, from);
    if (grant.access != Access::read && grant.access != Access::write) fail("a page message is malformed");
    table_.for_each_run(pages, [&](Run run, Page& page) {
        // A copy that is here already is current, or it would have been invalidated.
        if (page.access == Access::none) {
            if (contents.empty() && !grant.zeroes) fail("a page was granted without its contents");
            memory_.install(run, slice(contents, pages, run), grant.access);
            cached_ += run.count;
        }
        page.access = std::max(page.access, grant.access);
        if (!grant.pushed) page.requested = false;
    });
    events_.on_arrival(id_, pages, contents.size());
    notify(pages);
}

void MsiPages::take(Host from, const msg::Invalidate& order, Run pages, Bytes) {
    require_home(pages, from);
    if (order.keep > Access::read || order.requester >= outbox_.topology().hosts)
        fail("a page message is malformed");
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (!order.discard && page.access > order.keep)
            events_.on_demand(id_, run, order.requester, order.keep);
        if (order.discard && !page.is_pinned_above(Access::none)) {
            return lower(run, page, Access::none, from,
                         message_of(msg::InvalidateAck{range_of(run), Access::none, true}), false);
        }
        page.keep = order.keep;
        invalidate(run, page);
    });
    if (order.discard) forget_idle(pages);
}

void MsiPages::invalidate(Run run, Page& page) {
    page.contested = note_contested(run, page.is_pinned_above(page.keep));
    if (page.contested) return;
    const Access keep = std::min(page.access, std::exchange(page.keep, Access::write));
    lower(run, page, keep, page.home, message_of(msg::InvalidateAck{range_of(run), keep}),
          page.access == Access::write);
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
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.home == self_ || page.access == Access::none || page.requested || page.pins.any()) return;
        // A reader leaves silently, and will acknowledge an invalidation all the same.
        const bool wrote = page.access == Access::write;
        lower(run, page, Access::none, wrote ? page.home : kNoHost, message_of(msg::Writeback{range_of(run)}),
              wrote);
        events_.on_eviction(id_, run);
    });
}

} // namespace yasmin::runtime
