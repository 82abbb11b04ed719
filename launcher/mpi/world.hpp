// A world is a set of ranks numbered from 0, an MPI_COMM_WORLD. A job starts as world 0, and each
// MPI_Comm_spawn adds the next.
#pragma once

#include <compare>
#include <string>
#include <vector>

namespace yasmin::mpi {

struct RankId {
    int world = 0;
    int rank = 0;

    auto operator<=>(const RankId&) const = default;
};

/// Where a world's ranks run. Hosts are known by their index in the job's list.
struct Layout {
    std::vector<int> host_of_rank;
    std::vector<int> program_sizes; ///< ranks of each program, which are numbered in this order
};

/// One program of a new world.
struct SpawnedProgram {
    std::vector<std::string> argv;
    int count = 1;
    std::string directory;                ///< empty: that of the rank that asks
    std::string hosts;                    ///< as for -H; empty: the job's free slots, then all of them again
    std::vector<std::string> environment; ///< NAME=VALUE, on top of the job's
};

} // namespace yasmin::mpi
