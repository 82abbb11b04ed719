// A world is a set of ranks numbered from 0, an MPI_COMM_WORLD. A job starts as world 0, and each
// MPI_Comm_spawn adds the next.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace yasmin::pmi {

using Entries = std::vector<std::pair<std::string, std::string>>;

/// In a list of members, stands for every rank of a world.
constexpr int kEveryRank = -1;

struct RankId {
    int world = 0;
    int rank = 0;

    bool operator==(const RankId&) const = default;
    bool operator<(const RankId& other) const {
        return std::tie(world, rank) < std::tie(other.world, other.rank);
    }
    void fields(auto& visit) { visit(world, rank); }
};

/// Where a world's ranks run. Hosts are known by their index in the job's list.
struct Layout {
    std::vector<int> host_of_rank;
    std::vector<int> program_sizes; ///< ranks of each program, which are numbered in this order

    void fields(auto& visit) { visit(host_of_rank, program_sizes); }
};

/// All that a rank may ask about a world.
struct WorldMap {
    int world = 0;
    Layout layout;
    std::vector<std::pair<int, std::string>> hosts; ///< index and name of those in use, by first rank
    int universe_size = 0;
    std::optional<RankId> parent;
    Entries presets; ///< what the parent put in the world's key-value space

    void fields(auto& visit) { visit(world, layout, hosts, universe_size, parent, presets); }
};

/// One program of a new world.
struct SpawnedProgram {
    std::vector<std::string> argv;
    int count = 1;
    std::string directory;                ///< empty: that of the rank that asks
    std::string hosts;                    ///< as for -H; empty: the job's free slots, then all of them again
    std::vector<std::string> environment; ///< NAME=VALUE, on top of the job's

    void fields(auto& visit) { visit(argv, count, directory, hosts, environment); }
};

/// The name of a world's key-value space, and its PMIx namespace.
std::string world_name(std::string_view job, int world);
std::optional<int> world_named(std::string_view job, std::string_view name);

/// Whether the job has that rank, or that world in the case of kEveryRank.
bool exists(RankId rank, const std::deque<WorldMap>& worlds);

/// For each rank, the place of its host in `map.hosts`.
std::vector<int> nodes_of_ranks(const WorldMap& map);

/// The value of PMI_process_mapping. Nothing if it would not fit a PMI-1 line.
std::optional<std::string> process_mapping(const std::vector<int>& node_of_rank);

} // namespace yasmin::pmi
