#pragma once

#include <vector>

#include "launcher/placement/topology.hpp"

namespace yasmin {

/// The GPUs that the user or the resource manager made visible, under the names they gave. `found` are those
/// on the bus, which are all visible if nobody said.
std::vector<Gpu> visible_gpus(std::vector<Gpu> found, const Placement& placement);

} // namespace yasmin
