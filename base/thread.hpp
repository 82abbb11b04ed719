#pragma once

#include <functional>
#include <thread>

namespace yasmin {

/// Runs `task` on a new thread with every signal blocked.
std::thread start_thread(std::function<void()> task);

/// The same, for a thread that nobody waits for.
inline void run_detached(std::function<void()> task) { start_thread(std::move(task)).detach(); }

} // namespace yasmin
