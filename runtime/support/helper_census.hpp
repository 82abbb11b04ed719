#pragma once

#include <atomic>

namespace yasmin::runtime {

/// How many threads from `start_helper_thread` are running.
inline std::atomic<unsigned> running_helpers = 0;

} // namespace yasmin::runtime
