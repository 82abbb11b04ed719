// Keeps this rank's DebugState, which `yasmin stacks` reads.
#pragma once

#include "base/debug_state.hpp"

namespace yasmin::runtime {

[[gnu::visibility("hidden")]] extern DebugState debug_state;

/// Differs between the threads that live, and takes one instruction to get.
inline std::uint64_t thread_pointer() { return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer()); }

/// An earlier lock keeps its slot, since one that is held long is the likelier to be waited for.
inline void debug_mark_locked(const void* lock) {
    const std::size_t slot = DebugState::slot_for_held(lock);
    const auto address = reinterpret_cast<std::uintptr_t>(lock);
    const std::uint64_t earlier = debug_state.held[slot].load(std::memory_order_relaxed);
    if (earlier != 0 && earlier != address) return;
    debug_state.held[slot].store(address, std::memory_order_relaxed);
    debug_state.taken_by[slot].store(thread_pointer(), std::memory_order_relaxed);
}

inline void debug_mark_unlocked(const void* lock) {
    DebugState::Word& slot = debug_state.held[DebugState::slot_for_held(lock)];
    if (slot.load(std::memory_order_relaxed) == reinterpret_cast<std::uintptr_t>(lock))
        slot.store(0, std::memory_order_relaxed);
}

/// Records that a thread waits for a lock. `waiter` is a small number that no other waiting thread has.
class DebugLockWait {
public:
    DebugLockWait(std::size_t waiter, const void* lock, bool is_private);
    DebugLockWait(const DebugLockWait&) = delete;
    ~DebugLockWait() { slot_.store(0, std::memory_order_relaxed); }

private:
    DebugState::Word& slot_;
};

/// Records how far this rank has got in a group's collective calls.
class DebugGroup {
public:
    explicit DebugGroup(std::uint64_t name);
    DebugGroup(const DebugGroup&) = delete;
    ~DebugGroup() { slot_->name = 0; }

    /// Call on entering a collective call, and on leaving it. False if another thread of the rank has done so
    /// meanwhile. Two that enter at the same instant are found when the second leaves.
    [[nodiscard]] bool enter() const { return step_from(0); }
    [[nodiscard]] bool leave() const { return step_from(1); }

private:
    bool step_from(std::uint64_t parity) const {
        const std::uint64_t steps = slot_->steps.load(std::memory_order_relaxed);
        if (steps % 2 != parity) return false;
        slot_->steps.store(steps + 1, std::memory_order_relaxed);
        return true;
    }

    DebugState::Group unlisted_{};
    DebugState::Group* slot_ = &unlisted_;
};

} // namespace yasmin::runtime
