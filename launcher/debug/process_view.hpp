// Looking into a rank from outside its wrappers and its container.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/memory_map.hpp"

namespace yasmin::debug {

/// Empty if the process has ended.
std::vector<pid_t> threads_of(pid_t pid);

/// Empty if the process has ended, or keeps it from us.
MemoryMap memory_map_of(pid_t pid);

/// An address near the top of each thread's stack, but for the main thread.
std::vector<std::uint64_t> stack_tops_of(pid_t pid);

/// The process that the user means by this rank: an MPI or Yasmin program below it, or else what a shell,
/// `timeout` or a container's starter waits for.
pid_t behind_wrappers(pid_t rank);

/// Our id for a thread that knows itself as `own_id`, perhaps in a pid namespace.
pid_t thread_seen_from_here(pid_t process, pid_t own_id);

/// A path with the same base name at which we can read a file that the process has mapped, also after its
/// end.
std::string path_seen_from_here(pid_t process, const std::string& path);

} // namespace yasmin::debug
