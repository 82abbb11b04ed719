// A host's hardware, as far as placement cares.
#pragma once

#include <string>
#include <vector>

#include "launcher/placement/placement.hpp"

namespace yasmin {

struct HardwareThread {
    int cpu; ///< The kernel's number.
    int core, cache, numa, socket;

    /// Tells apart the objects of a level; the same for all threads if it is no level.
    int object_at(Level level) const;
};

struct Gpu {
    enum class Vendor { kNvidia, kAmd, kIntel };

    Vendor vendor;
    std::string name;      ///< As its vendor's runtime knows it.
    std::vector<int> near; ///< The CPUs that it is attached to, ascending; empty if unknown.
};

struct Topology {
    std::vector<HardwareThread> threads; ///< Those that may be used, neighbours next to each other.
    std::vector<Gpu> gpus;               ///< In the order of their PCI addresses.
};

/// Asks hwloc, which also takes a description from HWLOC_XMLFILE or HWLOC_SYNTHETIC.
Topology discover_topology(bool with_gpus);

/// Whether hwloc would read such a description.
bool topology_is_described();

} // namespace yasmin
