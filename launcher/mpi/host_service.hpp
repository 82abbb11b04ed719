#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "launcher/mpi/world.hpp"

namespace yasmin {
class EventLoop;
}

namespace yasmin::mpi {

/// What a rank must be started with.
struct RankAccess {
    Fd socket;                            ///< becomes the rank's RANK_SOCKET_FD
    std::vector<std::string> environment; ///< NAME=VALUE; these replace inherited values
};

/// Serves PMI-1, PMI-2 and PMIx to one job's ranks on this host, and talks to the job's Coordinator
/// in messages that only the two of them read.
class HostService {
public:
    /// Must deliver in order, and before any report of a rank's exit that the agent makes later.
    using SendToRoot = std::function<void(std::string message)>;

    /// Throws an Error if this host could not start its share of a world. Both plans are encoded.
    using CheckSpawn = std::function<void(std::string_view job_plan, std::string_view host_plan)>;

    /// `job` is the job's id, `host` this host's index in the job's list.
    HostService(EventLoop& loop, std::string job, int host, SendToRoot send, CheckSpawn check_spawn);
    ~HostService();

    /// Announces the ranks of a world that will run here, in rising order.
    void add_world(int world, int size, std::vector<int> local_ranks);

    /// Call just before starting a rank. `program` counts the world's programs from 0.
    RankAccess open_rank(RankId rank, int program);

    /// Call when a rank's process has ended, before reporting that.
    void rank_exited(RankId rank);

    /// Whether the rank has used PMI or PMIx, and had finalized each that it used when it ended.
    bool has_finalized(RankId exited) const;

    /// Call once no rank runs and none will start. The PMIx server, a child of this process if the job
    /// used PMIx, then removes the job's files and exits.
    void finish();

    /// Takes a message from the Coordinator.
    void receive(std::string_view message);

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace yasmin::mpi
