#pragma once

#include "runtime/heap/arena.hpp"
#include "runtime/memory/metadata_area.hpp"

namespace yasmin::runtime {

/// One of a heap's arenas. Only its own host has its bookkeeping.
inline Arena arena_of(const SegmentPlan& plan, const MetadataArea& metadata, std::size_t number,
                      Budget& budget) {
    if (plan.area_of(number)) return {metadata.bookkeeping(number), 0, plan.layout.part_size(0), nullptr};
    return {metadata.bookkeeping(number), plan.base + plan.start_of_arena(number),
            plan.layout.part_size(number), &budget};
}

using msg::HeapOperation;

/// Results of `allocate` that are no plain offset.
constexpr std::uint64_t kHeapFull = -1, kZeroedBlock = 1;

/// What the last user of a locked arena must see to.
inline std::uint64_t status_of(Arena& arena) {
    return (arena.chunks().has_excess(false) ? HeapOperation::kHasExcess : 0) |
           (arena.bad_free() ? HeapOperation::kHasBadFree : 0);
}

/// Runs an operation once on a locked arena, for a rank of its host or, in its server, for any rank.
std::uint64_t run_on(Arena& arena, const HeapOperation& operation, std::uint64_t offset, std::uint32_t rank);

} // namespace yasmin::runtime
