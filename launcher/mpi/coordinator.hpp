#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/mpi/world.hpp"

namespace yasmin::mpi {

struct Started {
    Layout layout;
    std::vector<std::string> host_names; ///< of the whole job, which may have gained hosts
};

/// What the Coordinator needs from the job. Messages to one host arrive in the order they were sent.
struct JobLinks {
    /// To the HostService of one host.
    std::function<void(int host, std::string message)> send;
    /// To every HostService, also those yet to start, with one copy for each link of the tree.
    std::function<void(std::string message)> broadcast;
    /// Ends the job with `status` and the message "rank R on HOST " + `deed`.
    std::function<void(RankId culprit, int status, std::string deed)> end_job;
    /// Starts the next world and returns where its ranks go; throws an Error if it cannot.
    std::function<Started(RankId parent, const std::vector<SpawnedProgram>&)> spawn;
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
    Coordinator(JobFacts facts, JobLinks links);
    ~Coordinator();

    /// Takes a message from any host's HostService; it says which.
    void receive(std::string_view message);

    /// Call for every rank that ends, after its own status has been judged.
    void rank_exited(RankId rank);

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace yasmin::mpi
