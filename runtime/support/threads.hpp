// The threads of a process, as the kernel shows them.
#pragma once

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Visits none if /proc does not show the process. Takes no lock and allocates nothing.
void for_each_thread(int process, FunctionRef<void(int thread)> visit);

/// How many this process has, its first included even if that has ended. 0 if /proc does not tell.
std::size_t thread_count();

/// The file `status` of a process's or a thread's folder in /proc. Throws an Error if that has gone.
std::string read_status(const std::string& folder);
/// What follows `name` and its colon there.
std::string_view status_field(std::string_view status, std::string_view name);

/// Whether this process has no threads but its first and the runtime's helpers.
bool has_only_helper_threads();

/// Runs `work` while the program's other threads are stopped, as under a debugger: they get no signal, and
/// their sleeps go on afterwards. A thread that cannot be traced, such as one that a debugger has, runs on.
/// No signal handler runs in the caller meanwhile. `work` must not throw, allocate or take a lock.
void with_other_threads_stopped(FunctionRef<void()> work);

} // namespace yasmin::runtime
