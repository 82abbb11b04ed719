// A job, decided: what runs where. An agent needs the JobPlan and its own HostPlan.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hostfiles/host_list.hpp"
#include "launcher/options/options.hpp"
#include "plugins/manager.hpp"

namespace yasmin {

/// As a program's name: the agent's own copy of yrun, wherever that lies.
constexpr const char* kAgentProgram = "/proc/self/exe";

struct ProgramPlan {
    std::vector<std::string> argv;
    std::vector<std::string> variables; ///< NAME=VALUE, set by the user; later ones win.
    std::string directory;              ///< As the user gave it. See `working_directory`.
    int first_rank = 0;                 ///< A program's ranks are consecutive.
    int ranks = 0;
    int cpus_per_rank = 0; ///< 0: as the job's placement says.
    bool clean_environment =
        false; ///< Unlike the job's other programs, it gets none of the caller's variables.

    void fields(auto& visit) {
        visit(argv, variables, directory, first_rank, ranks, cpus_per_rank, clean_environment);
    }
};

/// The part that is the same on every host.
struct JobPlan {
    int size = 0;
    int universe = 0; ///< The slots on offer, or `size` if that is more.

    std::vector<ProgramPlan> programs;
    std::vector<std::string> environment; ///< NAME=VALUE: what is passed on from the caller.
    std::string directory;                ///< The caller's; absolute.
    Placement placement;
    std::string manager;             ///< "slurm", "pbs" and so on inside an allocation, else empty.
    std::optional<StepOptions> step; ///< If agents are tasks of that manager's step.
    bool torch_environment = false;
    std::string rendezvous_host; ///< Rank 0's, if the hosts are to settle MASTER_ADDR.

    /// The index in `programs`.
    int program_of(int rank) const;

    void fields(auto& visit) {
        visit(size, universe, programs, environment, directory, placement, manager, step, torch_environment,
              rendezvous_host);
    }
};

/// A rank's cores, from a rankfile.
struct RankSlots {
    std::string slots;
    int line = 0;

    void fields(auto& visit) { visit(slots, line); }
};

struct HostPlan {
    Host host;
    int index = 0;                ///< In Plan::hosts.
    std::vector<int> ranks;       ///< Ascending and never empty. A rank's place here is its local rank.
    std::string rankfile;         ///< Its name, if there is one.
    std::vector<RankSlots> slots; ///< From it, by local rank.
    GpuBinding gpus;              ///< The allocation's, unless the job's placement deals the GPUs.

    void fields(auto& visit) { visit(host, index, ranks, rankfile, slots, gpus); }
};

/// Two of Plan::hosts that have turned out to be one.
struct Alias {
    int host = 0, same_as = 0;
};

struct Plan {
    JobPlan job;
    std::vector<HostPlan> hosts;  ///< In the order of their lowest ranks.
    std::vector<Host> idle_hosts; ///< Listed, but without a rank: room for ranks that are spawned later.
    std::string via;              ///< As Options::via; if that was empty, the allocation's starter, if any.

    /// Plans the job again, given this plan's aliases. Null where a resource manager says what a host is.
    std::function<Plan(const Plan& plan, const std::vector<Alias>& aliases)> with_aliases;

    /// For each rank, the index of its host.
    std::vector<int> host_of_each_rank() const;
};

/// Finds the hosts (hostfile, list, booted hosts, allocation, or this machine under its own name) and
/// plans the job on them. `booted_hosts` is called only for --booted. Throws an Error fit for the user.
/// The options must outlive the plan.
Plan plan_job(const Options& options, const std::function<HostList()>& booted_hosts);

/// The absolute directory in which a program's ranks start on that host.
std::string working_directory(const JobPlan& job, const HostPlan& host, int program);

/// By local rank, for `bind_ranks`.
std::vector<CpuRequest> cpu_requests(const JobPlan& job, const HostPlan& host);

/// What --dry-run prints: a line "RANK HOST PROGRAM ARGS..." for each rank. Hands it over in pieces.
void print_plan(const Plan& plan, const std::function<void(std::string_view)>& print);

} // namespace yasmin
