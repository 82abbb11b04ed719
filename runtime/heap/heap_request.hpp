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

/// One call on an arena, made by a rank of its host or, for other hosts, by its server.
struct HeapRequest {
    enum class Op : std::uint64_t { allocate, free, measure };
    /// Results of `allocate` that are no plain offset.
    static constexpr std::uint64_t kFull = -1, kUntouched = 1;
    /// How often one message may ask for it.
    static constexpr std::size_t kMostAtOnce = 256;

    Op op{};
    std::uint64_t size = 0, alignment = Arena::kAlignment;

    /// `offset` is that of the block in the arena. The result of `free` and `measure` is 0 if none starts
    /// there.
    std::uint64_t run(Arena arena, std::uint64_t offset) const {
        if (op == Op::free) return arena.free(offset);
        if (op == Op::measure) return arena.size_of(offset);
        const auto block = std::has_single_bit(alignment) ? arena.allocate(size, alignment) : std::nullopt;
        return block ? block->offset | (block->untouched ? kUntouched : 0) : kFull;
    }
};

} // namespace yasmin::runtime
