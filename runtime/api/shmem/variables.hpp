// The program's global and static variables as symmetric memory.
#pragma once

#include "runtime/api/shmem/address_map.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::shmem {

struct Variables {
    runtime::OwnedSegment* segment;
    std::vector<Region> writable;
    /// All of the executable. What is not writable in it is the same in every PE.
    Region image;
};

/// Collective. Moves the executable's writable pages into this PE's part of a new segment, keeping their
/// addresses and contents. They stay there for the life of the process; a forked child gets a private copy.
Variables share_variables(runtime::Runtime& runtime);

} // namespace yasmin::shmem
