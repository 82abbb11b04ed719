#pragma once

#include "runtime/memory/metadata_area.hpp"
#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// Claims exactly this address range, without access rights. Empty if anything is mapped there.
Mapping reserve_addresses(std::uintptr_t base, std::size_t size);

/// A segment as one of its members sees it.
class Segment {
public:
    /// Maps `file` over `reservation`. `trap` is needed if the segment spans hosts.
    Segment(SegmentPlan plan, Mapping reservation, const Fd& file, std::uint32_t own_host, PageTrap* trap);
    Segment(const Segment&) = delete;
    ~Segment();

    const SegmentPlan& plan() const { return plan_; }
    const Layout& layout() const { return plan_.layout; }
    const MetadataArea& metadata() const { return metadata_; }
    Id id() const { return plan_.id; }
    std::byte* base() const { return mapping_.data(); }
    std::size_t size() const { return plan_.layout.size; }
    std::uint64_t offset_of(const volatile void* address) const {
        return reinterpret_cast<std::uintptr_t>(address) - plan_.base;
    }

    bool spans_hosts() const { return spans_hosts_; }
    /// Whether its pages come and go, so that the kernel cannot be trusted to find them present.
    bool is_paged() const { return spans_hosts_ && plan_.is_paged(); }

    /// Makes a crash of every access that the server would have heard of.
    void close_trapped_pages();

private:
    void open_own_pages(std::uint32_t own_host);
    void arm(std::size_t start, std::size_t end);

    const SegmentPlan plan_;
    const bool spans_hosts_;
    Mapping mapping_;
    MetadataArea metadata_;
    PageTrap* trap_;
    std::vector<AddressRange> armed_;
};

} // namespace yasmin::runtime
