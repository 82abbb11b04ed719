#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/mpi/world.hpp"

namespace yasmin::mpi {

/// A host's share of a world that is to be spawned.
struct HostShare {
    int host = 0;
    std::string host_name;
    std::string job_plan, host_plan; ///< encoded
};

struct Started {
    Layout layout;
    std::vector<std::string> host_names; ///< of the whole job, which may have gained hosts
};

/// What the Coordinator needs from the job. Messages to one host arrive in the order they were sent.
struct JobCallbacks {
    /// To the HostService of one host.
    std::function<void(int host, std::string message)> send;
    /// To every HostService, also those yet to start, with one copy for each connection of the tree.
    std::function<void(std::string message)> broadcast;
    /// Ends the job with `status` and the message "rank R on HOST " + `what`.
    std::function<void(RankId failed_rank, int status, std::string what)> end_job;
    /// Plans the next world, and has the job reach its hosts; throws an Error if it cannot. Before another is
    /// planned it is started, which may throw too, or else dropped.
    std::function<std::vector<HostShare>(RankId parent, const std::vector<SpawnedProgram>&)> plan_world;
    std::function<Started()> start_world;
    std::function<void()> drop_world;
    /// Tells the user "rank R on HOST " + `what`.
    std::function<void(RankId rank, std::string what)> tell;
};

struct JobFacts {
    std::vector<std::string> host_names;
    Layout layout;           ///< of world 0
    int slots = 0;           ///< on all hosts together: MPI_UNIVERSE_SIZE
    bool keep_going = false; ///< a rank that leaves ends the job only if others wait for it
};

/// The job-wide side of PMI and PMIx: fences, aborts, published names and spawning. Does no I/O.
class Coordinator {
public:
    Coordinator(JobFacts facts, JobCallbacks callbacks);
    ~Coordinator();

    /// Takes a message from any host's HostService; it says which.
    void receive(std::string_view message);

    /// Call for every rank that ends, after its own status has been judged.
    void rank_exited(RankId rank);

    /// The host will never answer, which fails a spawn that waits for it.
    void host_lost(int host, const std::string& reason);

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace yasmin::mpi
