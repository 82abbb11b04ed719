#pragma once

#include <vector>

#include "launcher/placement/topology.hpp"

namespace yasmin {

struct RankResources {
    std::vector<int> cpus; ///< The kernel's numbers, ascending. Empty: not bound.
    std::vector<int> gpus; ///< Indices in Topology::gpus, ascending.
};

/// Whether the placement confines ranks to some of the CPUs.
bool binds_cpus(const Placement& placement, std::span<const CpuRequest> ranks);

/// Divides a host among its ranks. Pure. Throws an Error, with the cure, if the host is too small.
std::vector<RankResources> assign_shares(const Topology& topology, const Placement& placement,
                                         std::span<const CpuRequest> ranks);

} // namespace yasmin
