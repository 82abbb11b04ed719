#pragma once

#include <string_view>

namespace yasmin::mpi {

/// Removes the shared memory that MPICH 5 names after a world, and leaves in /dev/shm unless its ranks
/// finalize.
void remove_mpich_files(std::string_view world_name);

} // namespace yasmin::mpi
