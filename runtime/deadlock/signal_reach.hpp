#pragma once

#include "runtime/deadlock/summary.hpp"

namespace yasmin::runtime::deadlock {

/// Which waits this process's signal handlers, timers and children may yet end.
Reach signal_reach();

} // namespace yasmin::runtime::deadlock
