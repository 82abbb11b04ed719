// Keeps this rank's DebugState, which `yasmin stacks` reads.
#pragma once

#include "base/debug_state.hpp"

namespace yasmin::runtime {

[[gnu::visibility("hidden")]] extern DebugState debug_state;

inline void show_held(const void* lock) {
    debug_state.slot_for_held(lock).store(reinterpret_cast<std::uintptr_t>(lock), std::memory_order_relaxed);
}

inline void show_released(const void* lock) {
    DebugState::Word& slot = debug_state.slot_for_held(lock);
    if (slot.load(std::memory_order_relaxed) == reinterpret_cast<std::uintptr_t>(lock))
        slot.store(0, std::memory_order_relaxed);
}

/// Shows that a thread queues for a lock. `spot` is a small number that no other waiting thread has.
class ShownWait {
public:
    ShownWait(std::size_t spot, const void* lock, bool is_private);
    ShownWait(const ShownWait&) = delete;
    ~ShownWait() { slot_.store(0, std::memory_order_relaxed); }

private:
    DebugState::Word& slot_;
};

/// Shows how far this rank has got in a group's collective calls.
class ShownGroup {
public:
    explicit ShownGroup(std::uint64_t name);
    ShownGroup(const ShownGroup&) = delete;
    ~ShownGroup() { slot_->name = 0; }

    /// Call on entering a collective call, and on leaving it.
    void step() const {
        slot_->steps.store(slot_->steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }

private:
    DebugState::Group unseen_{};
    DebugState::Group* slot_ = &unseen_;
};

} // namespace yasmin::runtime
