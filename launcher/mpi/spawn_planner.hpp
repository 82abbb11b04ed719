#pragma once

#include <cstddef>
#include <vector>

#include "launcher/mpi/world.hpp"
#include "launcher/plan/plan.hpp"

namespace yasmin::mpi {

/// Plans the worlds that MPI_Comm_spawn asks for, on the job's hosts. Does no I/O.
class SpawnPlanner {
public:
    /// `first` is the plan of world 0.
    explicit SpawnPlanner(const Plan& first);

    /// Fills free slots in the hosts' order, and then the least crowded hosts. The result is the next
    /// world, whose ranks hold their slots until `rank_exited`. Throws an Error fit for the user.
    Plan plan(RankId parent, const std::vector<SpawnedProgram>& programs);

    /// Forgets the last world, which will not start.
    void withdraw();

    void rank_exited(RankId rank);

private:
    struct World {
        JobPlan job;
        std::vector<int> host_of_rank; ///< by place in hosts_
    };

    Plan fill(World& world, RankId parent, const std::vector<SpawnedProgram>& programs);
    std::vector<int> candidates(const std::string& names, int parents_host) const;
    int take_slot(const std::vector<int>& candidates, std::size_t& cursor);

    HostList hosts_;
    std::vector<int> running_; ///< on each host
    std::vector<World> worlds_;
};

} // namespace yasmin::mpi
