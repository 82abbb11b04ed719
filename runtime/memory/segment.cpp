#include "runtime/memory/segment.hpp"

namespace yasmin::runtime {

Mapping reserve_addresses(std::uintptr_t base, std::size_t size) {
    try {
        // Without MAP_FIXED the address is a hint, which the kernel follows exactly if the range is free.
        Mapping range(reinterpret_cast<void*>(base), size, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
        if (base == 0 || reinterpret_cast<std::uintptr_t>(range.data()) == base) return range;
    } catch (const Error&) { // no room anywhere
    }
    return {};
}

Segment::Segment(SegmentPlan plan, Mapping reservation, const Fd& file, std::uint32_t own_host,
                 PageTrap* trap)
    : plan_(std::move(plan)),
      spans_hosts_(plan_.spans_hosts()),
      mapping_(std::move(reservation)),
      metadata_(plan_, file),
      trap_(trap) {
    const int rights = spans_hosts_ ? PROT_NONE : PROT_READ | PROT_WRITE;
    if (mmap(base(), mapping_.size(), rights, MAP_SHARED | MAP_FIXED | MAP_NORESERVE, file.get(), 0) ==
        MAP_FAILED) {
        fail_errno("cannot map a segment");
    }
    // A core dump would fill in every hole of a heap, and wait for ever for an absent page.
    if (spans_hosts_ || plan_.bookkeeping_per_member) madvise(base(), mapping_.size(), MADV_DONTDUMP);
    if (!spans_hosts_) return;
    madvise(base(), mapping_.size(), MADV_DONTFORK); // a child would read stale pages
    if (is_paged()) {
        madvise(base(), mapping_.size(), MADV_NOHUGEPAGE);
        arm(0, mapping_.size());
    } else {
        open_own_pages(own_host);
    }
}

Segment::~Segment() {
    for (const AddressRange range : armed_) trap_->disarm(range);
}

void Segment::close_trapped_pages() {
    for (const AddressRange range : std::exchange(armed_, {})) {
        trap_->disarm(range);
        mprotect(reinterpret_cast<void*>(range.start), range.size, PROT_NONE);
    }
}

void Segment::arm(std::size_t start, std::size_t end) {
    if (start >= end) return;
    trap_->arm({plan_.base + start, end - start});
    armed_.push_back({plan_.base + start, end - start});
}

/// Pages with no byte of this host's are armed, so that the server can name a stray access.
void Segment::open_own_pages(std::uint32_t own_host) {
    std::size_t open_from = 0, open_to = 0;
    const auto open = [&] {
        checked(mprotect(base() + open_from, open_to - open_from, PROT_READ | PROT_WRITE), "mprotect");
    };
    for (std::size_t offset = 0; offset < size();) {
        const Layout::Extent extent = layout().extent_at(offset);
        if (layout().parts[extent.member].host != own_host) {
            offset = extent.end;
            continue;
        }
        if (const std::size_t start = offset / page_size() * page_size(); start > open_to) {
            open();
            arm(open_to, start);
            open_from = start;
        }
        offset = open_to = round_up(extent.end, page_size());
    }
    open();
    arm(open_to, mapping_.size());
}

} // namespace yasmin::runtime
