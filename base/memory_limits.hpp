// The limits at which the kernel kills a process for lack of memory.
#pragma once

#include "base/cgroup.hpp"

namespace yasmin {

struct MemoryLimit {
    std::size_t bytes = 0;
    /// Of the cgroup that has it. Empty for the host's own memory and swap.
    std::string folder;
    bool is_v2 = false;
};

/// The host's, and then those of the cgroup and its ancestors. Each is lower than the one before.
std::vector<MemoryLimit> memory_limits(const Cgroup& cgroup);

/// As in "the limit of the memory cgroup is 400 MiB".
std::string describe_memory_limit(std::size_t bytes, bool of_cgroup);

/// What to do when that limit is too low.
std::string_view memory_limit_cure(bool of_cgroup);

} // namespace yasmin
