#pragma once

#include "runtime/api/shmem/address_map.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::shmem {

/// An explicit segment with a part for each PE. Every PE makes the same calls on an arena of its own, and so
/// gets the same offsets. All calls are collective over the job, and include a barrier.
class SymmetricHeap {
public:
    /// Each part can grow to at least `least_size`.
    SymmetricHeap(runtime::Runtime& runtime, std::size_t least_size);

    runtime::OwnedSegment& segment() const { return segment_; }
    const Region& region() const { return region_; }

    /// Null in all PEs if any has no room.
    std::byte* allocate(std::size_t size, std::size_t alignment = runtime::Arena::kAlignment,
                        bool zeroed = false);
    /// Null, with the block left as it was, if there is no room.
    std::byte* resize(void* block, std::size_t size);
    void free(void* block);

private:
    std::uint64_t offset_of(const void* block);
    std::optional<runtime::Arena::Block> try_allocate(std::size_t size, std::size_t alignment,
                                                      bool& fits_here);
    void release_excess(bool all);
    void checked_barrier(std::uint64_t offset, std::size_t size);

    runtime::Runtime& runtime_;
    const std::size_t span_;
    runtime::OwnedSegment& segment_;
    const Region region_;
    runtime::Arena arena_;
    const bool is_pinned_;
};

} // namespace yasmin::shmem
