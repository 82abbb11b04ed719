#pragma once

#include <bit>

#include "runtime/collectives/group.hpp"
#include "runtime/profile/probes.hpp"

namespace yasmin::runtime {

/// Records that this rank is in a collective call: for the profiler, in the debug state and, if the group is
/// the world, in the control block, for hang detection and for the order of posted calls.
class Group::CollectiveGuard {
public:
    static constexpr char kTwoThreads[] =
        "two threads of this rank are in collective calls on one group; let one thread make the call, or "
        "give "
        "each thread a group of its own";

    CollectiveGuard(const Group& group, Signature signature)
        : profiled_(profile::Activity::collective, {group.id_}),
          group_(group),
          world_call_(group.world_call_) {
        refuse_in_posted_function();
        if (!group_.debug_group_.enter()) misuse(SCI_ERR_STATE, kTwoThreads);
        if (!world_call_) return;
        // Whole words are cheaper to work on than the fields.
        after_ = word_of(world_call_->load(std::memory_order_relaxed)) + word_of({.number = 1});
        publish(after_ | word_of({.inside = true, .is_last = signature.call() == Signature::Call::finalize}));
    }
    CollectiveGuard(const CollectiveGuard&) = delete;
    ~CollectiveGuard() {
        if (!group_.debug_group_.leave()) group_.abort_for_two_threads();
        if (world_call_) publish(after_);
    }

private:
    static std::uint64_t word_of(WorldCall call) { return std::bit_cast<std::uint64_t>(call); }
    void publish(std::uint64_t word) {
        world_call_->store(std::bit_cast<WorldCall>(word), std::memory_order_relaxed);
    }

    const profile::Wait profiled_;
    const Group& group_;
    std::atomic<WorldCall>* world_call_;
    std::uint64_t after_ = 0;
};

} // namespace yasmin::runtime
