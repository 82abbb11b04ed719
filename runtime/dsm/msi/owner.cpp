// MsiPages as seen by a page's owner.
#include "runtime/dsm/msi/msi_pages.hpp"
#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

std::uint64_t MsiPages::sharer_bit(Host host) const {
    const std::size_t number = std::lower_bound(hosts_.begin(), hosts_.end(), host) - hosts_.begin();
    return std::uint64_t{1} << number % kSharerBits;
}

/// Takes the first request as far as it can go. True when it is answered.
bool MsiPages::answer(Run run, Page& page) {
    const auto [host, need, barriers] = page.first;
    const Access keep = need == Need::read ? Access::read : Access::none;
    if (host != self_ && need != Need::discard && need != Need::evict && page.access > keep && !page.demanded)
        events_.on_demand(id_, run, host, keep);
    if (host != self_ && need <= Need::upgrade && !page.demanded)
        events_.on_remote_miss(id_, run, host, keep, barriers);
    page.demanded = true;
    if (page.awaited > 0 || (need != Need::read && invalidate_sharers(run, page))) return false;
    if (host == self_) return grant_to_self(run, page), true;
    if (need == Need::evict) return write_back(run, page), true;
    page.contested = note_contested(run, page.is_pinned_above(keep));
    if (page.contested) return false;
    return grant_to_other(run, page, page.first, need == Need::push), true;
}

/// Leaves out a requester that is to have the page, and tells whether there were any others.
bool MsiPages::invalidate_sharers(Run run, Page& page) {
    const bool is_wanted = page.first.need != Need::discard && page.first.need != Need::evict;
    const Message order = message_of(
        msg::Invalidate{range_of(run), is_wanted ? page.first.host : kNoHost, page.first.barriers});
    // An eviction may yet be given up, and where hosts share bits, the home's copy would then be unknown.
    const Host spared =
        page.first.need == Need::evict && hosts_.size() > kSharerBits ? self_ : page.first.host;
    for (std::size_t number = 0; page.sharers != 0 && number < hosts_.size(); ++number) {
        const Host host = hosts_[number];
        if (!(page.sharers >> number % kSharerBits & 1) || host == spared || host == self_) continue;
        outbox_.compose(host, order);
        ++page.awaited;
    }
    return page.awaited > 0;
}

void MsiPages::take(Host from, const msg::InvalidateAck&, Run pages, Bytes) {
    table_.for_each_run(pages, [&](Run, Page& page) {
        if (page.awaited == 0) fail("a page came back that was not out");
        --page.awaited;
        // A bit that stands for several hosts goes with the last of them, and so does the requester's, which
        // would not prove that it has a copy.
        if (hosts_.size() <= kSharerBits) {
            page.sharers &= ~sharer_bit(from);
        } else if (page.awaited == 0) {
            page.sharers = 0;
        }
    });
    serve(pages);
}

void MsiPages::grant_to_self(Run run, Page& page) {
    YASMIN_INVARIANT(page.blank || page.access != Access::none);
    if (page.first.need == Need::discard) {
        make_blank(run, page);
    } else {
        install(run, page, {}, page.sharers == 0 ? Access::write : Access::read);
        page.blank = false;
    }
    page.requested = page.claimed = false;
    notify(run);
}

void MsiPages::grant_to_other(Run run, Page& page, Request request, bool pushed) {
    const auto [host, need, barriers] = request;
    const bool exclusive = need != Need::read;
    const msg::PageGrant grant{.pages = range_of(run),
                               .access = exclusive ? Access::write : Access::read,
                               .zeroes = page.blank,
                               .pushed = pushed,
                               .discarded = need == Need::discard};
    const bool has_copy = need == Need::upgrade && (page.sharers & sharer_bit(host));
    lower(run, page, exclusive ? Access::none : Access::read, host, message_of(grant),
          !has_copy && !grant.zeroes && !grant.discarded);
    if (exclusive) return disown(page, host);
    page.sharers |= sharer_bit(host);
    copies_[host].note_sent(run);
}

/// The pages stay if they have come into use while their sharers were invalidated.
void MsiPages::write_back(Run run, Page& page) {
    leaving_ -= run.count;
    if (page.queued || page.pins.any()) return;
    send_home(run, page, kNoHost);
    events_.on_eviction(id_, run);
}

/// For pages that at most the home shares. It may be dropping its copy, so it gets the contents all the same.
void MsiPages::send_home(Run run, Page& page, Host heir) {
    lower(run, page, Access::none, page.home, message_of(msg::Writeback{range_of(run), heir}), true);
    disown(page, page.home);
}

void MsiPages::disown(Page& page, Host next) const {
    page.owner = page.home == self_ ? next : page.home;
    page.sharers = 0;
    page.owned = page.blank = false;
}

} // namespace yasmin::runtime
