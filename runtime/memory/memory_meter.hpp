// Asks the kernel how much memory this process's cgroups and its host have, and how much of it is in use.
#pragma once

#include "runtime/memory/budget_policy.hpp"

namespace yasmin::runtime {

/// The lowest of the limits, with nothing used. They are read once.
MemoryUse lowest_memory_limit();

/// The use of the limit that has least left. Takes tens of microseconds.
MemoryUse measure_memory();

/// What one cgroup and those below it hold.
struct CgroupMemory {
    /// Exact, unlike the rest, which comes from memory.stat.
    std::size_t total = 0;
    std::size_t reclaimable = 0, anonymous = 0, shared = 0;
};
CgroupMemory parse_memory_stat(bool is_v2, std::size_t total, std::string_view stat);

/// `own` is the caller's cgroup, and `limited` the same or an ancestor. The memory.stat of an ancestor may be
/// two seconds old, so it only serves to divide what lies outside `own`.
MemoryUse use_in_cgroup(std::size_t limit, const CgroupMemory& limited, const CgroupMemory& own);
MemoryUse use_in_host(std::size_t limit, std::string_view meminfo);

} // namespace yasmin::runtime
