// Divides a host's GPUs as a resource manager would among its tasks. Pure.
#pragma once

#include <span>
#include <vector>

#include "launcher/placement/topology.hpp"
#include "plugins/gpu_binding.hpp"

namespace yasmin {

/// For each rank, its places in `gpus`: ascending, and never none. Ranks choose in turn, and prefer the GPUs
/// next to their CPUs. Once all are taken, they are dealt again. `gpus` must not be empty.
std::vector<std::vector<int>> share_gpus(const GpuBinding& binding, std::span<const Gpu> gpus,
                                         std::span<const Binding> ranks);

} // namespace yasmin
