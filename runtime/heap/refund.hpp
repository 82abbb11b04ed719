#pragma once

#include "runtime/heap/heap_operation.hpp"

namespace yasmin::runtime {

/// Gives the budget back what a member's part of a heap has taken. Does nothing for another segment.
inline void refund_arena(const SegmentPlan& plan, const MetadataArea& metadata, std::size_t member,
                         Budget& budget) {
    if (plan.bookkeeping_per_member > 0) budget.refund(arena_of(plan, metadata, member, budget).reserved());
}

/// Settles a host's accounts for a segment that all its members have retired.
inline void refund_retired(const SegmentPlan& plan, const MetadataArea& metadata, Host host,
                           ControlBlock& control_block) {
    for (std::size_t member = 0; member < plan.layout.parts.size(); ++member) {
        if (plan.layout.parts[member].host == host)
            refund_arena(plan, metadata, member, control_block.budget);
    }
    control_block.budget.refund(metadata.retirement().charged);
    metadata.retirement().reclaimed = true;
    --control_block.retired_segments;
}

} // namespace yasmin::runtime
