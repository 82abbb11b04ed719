#pragma once

#include "runtime/heap/arena.hpp"
#include "runtime/memory/metadata_area.hpp"

namespace yasmin::runtime {

/// The arena of one member's part of a heap. Only the member's own host has its bookkeeping.
inline Arena arena_of(const SegmentPlan& plan, const MetadataArea& metadata, std::size_t member,
                      Budget& budget) {
    return {metadata.bookkeeping(member), plan.base + plan.layout.parts[member].start,
            plan.layout.part_size(member), &budget};
}

using msg::HeapOperation;

/// Results of `allocate` that are no plain offset.
constexpr std::uint64_t kHeapFull = -1, kUntouchedBlock = 1;

/// Runs an operation once on a locked arena, for a rank of its host or, in its server, for any other.
/// `offset` is that of the block. The result of `free` and `measure` is 0 if none starts there.
inline std::uint64_t run_on(Arena& arena, const HeapOperation& operation, std::uint64_t offset) {
    if (operation.op == HeapOperation::Op::free) return arena.free(offset);
    if (operation.op == HeapOperation::Op::measure) return arena.size_of(offset);
    const auto block = std::has_single_bit(operation.alignment)
                           ? arena.allocate(operation.size, operation.alignment)
                           : std::nullopt;
    return block ? block->offset | (block->untouched ? kUntouchedBlock : 0) : kHeapFull;
}

} // namespace yasmin::runtime
