#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "launcher/job/attempt_context.hpp"
#include "launcher/status/job_status.hpp"

namespace yasmin::job {

/// Numbers an attempt's hosts, worlds and ranks, and enters them in its status and the console.
class RankRegistry {
public:
    RankRegistry(const AttemptContext& context, JobStatus& status) : context_(context), status_(status) {}

    /// Returns the host's index in the job.
    int add_host(const std::string& name);
    std::optional<int> find_host(const std::string& name) const;
    /// The index in the job of each of the plan's hosts, which must have been added.
    std::vector<int> hosts_of(const Plan& plan) const;

    /// Adds the plan's ranks, and returns their world's number. Throws if an output file cannot be made.
    int add_world(const Plan& plan);
    int global_rank(mpi::RankId id) const { return first_global_ranks_.at(id.world) + id.rank; }

private:
    const AttemptContext context_;
    JobStatus& status_;
    std::unordered_map<std::string, int> host_by_name_; ///< In lower case.
    std::vector<int> first_global_ranks_;               ///< Of each world.
};

} // namespace yasmin::job
