#pragma once

#include <functional>
#include <thread>

namespace yasmin {

/// Runs `task` on a new thread with every signal blocked. Throws an Error that names the limit.
std::thread start_thread(std::function<void()> task);

/// The same, for a thread that nobody waits for.
inline void run_detached(std::function<void()> task) { start_thread(std::move(task)).detach(); }

/// Gives this process's later threads stacks of a fixed size. By default they take `ulimit -s`, which the
/// user has chosen for the ranks.
void fix_thread_stack_size();

/// Asks that the calling thread, which works in short bursts, run as soon as it wakes. Its children do not
/// inherit that. Kernels before 6.12 ignore it.
void ask_for_short_slices();

} // namespace yasmin
