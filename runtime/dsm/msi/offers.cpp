// What a host gives up before it is asked. Nothing waits for an offer, so any step of one may be left out.
#include "runtime/dsm/msi/msi_pages.hpp"

namespace yasmin::runtime {

std::uint64_t MsiPages::offer(Run pages, Host to, Access keep) {
    std::uint64_t count = 0;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access == Access::none || !page.is_idle() || page.is_pinned_above(keep)) return;
        const bool is_done = keep == Access::read ? offer_copy(run, page, to)
                             : page.owned         ? offer_ownership(run, page, to)
                                                  : drop_copy(run, page, to);
        if (is_done) count += run.count;
    });
    return count;
}

bool MsiPages::offer_copy(Run run, Page& page, Host to) {
    if (!page.owned || (page.sharers & sharer_bit(to))) return false;
    grant_to_other(run, page, {to, Need::read}, true);
    return true;
}

/// The home puts the owners in order, so the pages pass through it. Other sharers may still be reading.
bool MsiPages::offer_ownership(Run run, Page& page, Host to) {
    const bool is_direct = page.home == self_ || page.home == to;
    const bool may_share = is_direct && hosts_.size() <= kSharerBits;
    if ((page.sharers & ~(may_share ? sharer_bit(to) : 0)) != 0) return false;
    page.home == self_ ? grant_to_other(run, page, {to, Need::write}, true)
                       : send_home(run, page, is_direct ? kNoHost : to);
    return true;
}

bool MsiPages::drop_copy(Run run, Page& page, Host to) {
    if (hosts_.size() > kSharerBits) return false;
    lower(run, page, Access::none, to, message_of(msg::CopyDropped{range_of(run), copies_[to].received()}),
          false);
    return true;
}

void MsiPages::take(Host from, const msg::CopyDropped& drop, Run pages, Bytes) {
    if (hosts_.size() > kSharerBits || copies_[from].may_have_sent(pages, drop.grants_received)) return;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (!page.owned || !page.is_idle()) return;
        page.sharers &= ~sharer_bit(from);
        if (page.sharers == 0 && page.access == Access::read) install(run, page, {}, Access::write);
    });
}

} // namespace yasmin::runtime
