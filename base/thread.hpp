#pragma once

#include <functional>

namespace yasmin {

/// Runs `task` on a new thread that nobody waits for, with every signal blocked.
void run_detached(std::function<void()> task);

} // namespace yasmin
