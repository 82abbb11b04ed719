// The NUMA nodes from which a thread gets its memory. Its children inherit them.
#pragma once

#include <vector>

namespace yasmin {

struct MemoryPolicy {
    int mode = 0;                     ///< As for set_mempolicy; 0 is the default.
    std::vector<unsigned long> nodes; ///< A bit for each.

    void fields(auto& visit) { visit(mode, nodes); }
};

/// The default where the kernel has no policies, or does not tell.
MemoryPolicy own_memory_policy();

/// For the calling thread. Allocates nothing. On failure returns false and leaves errno set.
bool set_memory_policy(const MemoryPolicy& policy);

} // namespace yasmin
