#pragma once

#include "runtime/heap/parts.hpp"

namespace yasmin::runtime {

/// Blocks in a heap's striped areas. Each host of an area is home to an equal share of a block. The area's
/// arena chooses the address, and each host's first member has the share charged. Freeing a block releases
/// its memory at once.
class InterleavedBlocks {
public:
    explicit InterleavedBlocks(Parts& parts) : parts_(parts), layout_(parts.plan().layout) {}

    /// A stripe on each host. 0 if the heap has no stripes.
    std::size_t row() const { return layout_.striped_areas.empty() ? 0 : layout_.striped_areas[0].row(); }

    bool can_align(std::size_t alignment) const { return row() > 0 && alignment <= Layout::kStripe; }

    /// Zeroed, and in the first area whose hosts all have room. Null if there is none.
    std::byte* allocate(std::size_t size, std::size_t alignment);
    /// The same in the area of `half`, which is about to be freed. Its size may be overdrawn meanwhile.
    std::byte* allocate_double(const std::byte* half, std::size_t size, std::size_t alignment);
    void free(const std::byte* block);
    /// 0 if no block starts there.
    std::size_t size_of(const std::byte* block);
    /// Ends the job, because no block starts there.
    [[noreturn]] void refuse(const std::byte* block);

private:
    struct Location {
        const Layout::StripedArea& area;
        std::size_t arena;
        std::uint64_t offset; // in the arena
        bool is_exact;        // a block could start at the address
    };

    Location locate(const std::byte* block) const;
    std::byte* allocate_in(std::size_t arena, std::size_t size, std::size_t alignment, std::size_t overdraft);
    bool add_shares(HeapOperation::Op op, std::span<const std::uint32_t> homes, std::size_t share);
    void remove_shares(std::span<const std::uint32_t> homes, std::size_t share);

    Parts& parts_;
    const Layout& layout_;
};

/// Adds striped areas after the parts, which are all of one size: one of all the hosts and, with `partial`,
/// some that leave hosts out, for when those are full.
void add_striped_areas(Layout& layout, bool partial);

/// At most so many times the size of a part for each host.
constexpr std::size_t kStripedSpansWithPartial = 5;

} // namespace yasmin::runtime
