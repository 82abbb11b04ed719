#pragma once

#include <set>
#include <string>
#include <vector>

#include "launcher/job/agent_tree.hpp"
#include "launcher/job/rank_registry.hpp"
#include "launcher/mpi/coordinator.hpp"
#include "launcher/mpi/spawn_planner.hpp"

namespace yasmin::job {

/// Joins the mpi::Coordinator to the job: tells it which ranks and hosts are gone, and carries out what it
/// decides, spawned worlds included. Call it after the JobStatus has been told the same.
class MpiService {
public:
    /// The arguments outlive it.
    MpiService(const AttemptContext& context, JobStatus& status, RankRegistry& registry, AgentTree& tree);

    /// Takes a message from any host's mpi::HostService.
    void receive(std::string_view bytes) { coordinator_.receive(bytes); }

    void ranks_exited(const protocol::Exits& exits);
    void hosts_lost(const std::vector<int>& hosts);
    /// For a host that only a spawn wanted.
    void host_unreachable(int host, const std::string& reason);

private:
    mpi::JobCallbacks callbacks();
    std::vector<mpi::HostShare> plan_world(mpi::RankId parent,
                                           const std::vector<mpi::SpawnedProgram>& programs);
    mpi::Started start_world();

    output::Console& console_;
    JobStatus& status_;
    RankRegistry& registry_;
    AgentTree& tree_;
    mpi::Coordinator coordinator_;
    mpi::SpawnPlanner planner_;
    Plan next_world_; ///< Planned, and not yet started.
    std::set<int> lost_hosts_;
};

} // namespace yasmin::job
