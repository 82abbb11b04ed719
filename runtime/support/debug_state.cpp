#include "runtime/support/debug_state.hpp"

#include <iterator>

namespace yasmin::runtime {

DebugState debug_state;

extern "C" [[gnu::visibility("default")]] const DebugState* const sci_debug_state_3 = &debug_state;

DebugLockWait::DebugLockWait(std::size_t waiter, const void* lock, bool is_private)
    : slot_(debug_state.awaited[waiter % std::size(debug_state.awaited)]) {
    slot_.store(reinterpret_cast<std::uintptr_t>(lock) | (is_private ? DebugState::kPrivate : 0),
                std::memory_order_relaxed);
}

DebugGroup::DebugGroup(std::uint64_t name) {
    for (DebugState::Group& slot : debug_state.groups) {
        if (std::uint64_t free = 0; slot.name != 0 || !slot.name.compare_exchange_strong(free, name))
            continue;
        slot.steps = 0;
        slot_ = &slot;
        return;
    }
}

} // namespace yasmin::runtime
