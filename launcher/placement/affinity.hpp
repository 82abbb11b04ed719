// What the kernel itself says about CPUs, at the cost of a few system calls.
#pragma once

#include <span>
#include <vector>

namespace yasmin {

/// The CPUs on which a process may run, ascending; 0 is the calling thread. Empty if it is gone.
std::vector<int> allowed_cpus(int pid = 0);

/// Confines the calling thread. On failure returns false and leaves errno set.
bool confine_to(std::span<const int> cpus);

/// How many cores those CPUs belong to.
int count_cores(std::span<const int> cpus);

} // namespace yasmin
