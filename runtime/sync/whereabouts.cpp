#include "runtime/sync/whereabouts.hpp"

#include <iterator>

namespace yasmin::runtime {

Whereabouts whereabouts;

extern "C" [[gnu::visibility("default")]] const Whereabouts* const sci_debug_whereabouts_1 = &whereabouts;

ShownWait::ShownWait(std::size_t spot, const void* lock, bool is_private)
    : slot_(whereabouts.awaited[spot % std::size(whereabouts.awaited)]) {
    slot_.store(reinterpret_cast<std::uintptr_t>(lock) | (is_private ? Whereabouts::kPrivate : 0),
                std::memory_order_relaxed);
}

ShownGroup::ShownGroup(std::uint64_t name) {
    for (Whereabouts::Group& slot : whereabouts.groups) {
        if (std::uint64_t free = 0; slot.name != 0 || !slot.name.compare_exchange_strong(free, name))
            continue;
        slot.steps = 0;
        slot_ = &slot;
        return;
    }
}

} // namespace yasmin::runtime
