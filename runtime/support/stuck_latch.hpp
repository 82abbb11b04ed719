#pragma once

#include <functional>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// A Latch in shared memory stays locked if its holder is killed. From now on, a thread of this process that
/// waits for one calls `look_into_it` after each `patience`. Call before there are other threads.
void watch_for_stuck_latches(Duration patience, std::function<void()> look_into_it);

} // namespace yasmin::runtime
