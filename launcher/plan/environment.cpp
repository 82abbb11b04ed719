#include "launcher/plan/environment.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

// docs/environment.md shows these lists. A trailing "*" stands for any ending.

/// They describe a host or a login on it. A rank gets its own host's value, if there is one.
constexpr std::string_view kOfTheHost[] = {"HOSTNAME",
                                           "HOST",
                                           "DISPLAY",
                                           "WAYLAND_DISPLAY",
                                           "XAUTHORITY",
                                           "WINDOWID",
                                           "SSH_AGENT_PID",
                                           "SSH_AUTH_SOCK",
                                           "SSH_CLIENT",
                                           "SSH_CONNECTION",
                                           "SSH_TTY",
                                           "XDG_RUNTIME_DIR",
                                           "XDG_SESSION_*",
                                           "XDG_SEAT",
                                           "XDG_VTNR",
                                           "DBUS_SESSION_BUS_ADDRESS",
                                           "KRB5CCNAME",
                                           "GPG_TTY",
                                           "TMUX",
                                           "TMUX_PANE",
                                           "STY"};

/// The same, but only inside an allocation, where the manager sets them for each host.
constexpr std::string_view kOfTheAllocatedHost[] = {
    "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",  "ZE_AFFINITY_MASK",
    "GPU_DEVICE_ORDINAL",   "SLURMD_NODENAME",      "SLURM_CPUS_ON_NODE",   "SLURM_GPUS_ON_NODE",
    "SLURM_JOB_GPUS",       "SLURM_TOPOLOGY_*",     "SLURM_STEPID",         "SLURM_STEP_ID",
    "SLURM_STEP_GPUS",      "SLURM_STEP_NODELIST",  "SLURM_STEP_NUM_NODES", "PBS_NODENUM",
    "PBS_TASKNUM",          "PBS_VNODENUM",         "SGE_BINDING"};

/// They describe the calling shell, or a process's tie to its own launcher, and reach no rank.
constexpr std::string_view kOfTheCaller[] = {"_",
                                             "OLDPWD",
                                             "PMI_*",
                                             "PMIX_*",
                                             "SLURM_TASK_PID",
                                             "SLURM_SRUN_COMM_*",
                                             "SLURM_STEP_LAUNCHER_PORT",
                                             "YASMIN_CALL_BACK*"};

/// They describe a step's tasks, and reach only ranks that stand for those.
constexpr std::string_view kOfTheTasks[] = {"SLURM_CPU_BIND*", "SLURM_STEP_NUM_TASKS",
                                            "SLURM_STEP_TASKS_PER_NODE"};

/// The host's values are used if the caller has none, or is another user there.
constexpr std::string_view kOfTheUser[] = {"HOME", "USER", "LOGNAME", "SHELL"};

std::string_view name_in(std::string_view assignment) { return assignment.substr(0, assignment.find('=')); }

bool is_listed(std::string_view name, std::span<const std::string_view> list) {
    return std::any_of(list.begin(), list.end(), [name](std::string_view entry) {
        return entry.ends_with('*') ? name.starts_with(entry.substr(0, entry.size() - 1)) : name == entry;
    });
}

bool belongs_to_host(std::string_view name, bool in_allocation) {
    return is_listed(name, kOfTheHost) || (in_allocation && is_listed(name, kOfTheAllocatedHost));
}

bool reaches_ranks(std::string_view name, bool ranks_are_tasks) {
    return (!is_listed(name, kOfTheCaller) || name.starts_with("PMIX_MCA_")) &&
           (ranks_are_tasks || !is_listed(name, kOfTheTasks));
}

bool is_withheld(const JobPlan& job, std::string_view name) {
    return find_manager(job.manager)->step_starter->withholds(name, *job.step);
}

bool is_taken_from_task(const JobPlan& job, std::string_view name) {
    const bool only_for_agent = job.step->clean_environment && name == "LD_LIBRARY_PATH";
    return reaches_ranks(name, job.step->task_per_rank) && !is_withheld(job, name) && !only_for_agent;
}

/// A later value replaces an earlier one in its place. The texts must outlive it.
class Variables {
public:
    void set(std::string_view assignment) {
        const auto [place, is_new] = places_.try_emplace(name_in(assignment), assignments_.size());
        if (is_new) assignments_.emplace_back();
        assignments_[place->second] = assignment;
    }
    void set_all(const std::vector<std::string>& assignments) {
        for (const std::string& assignment : assignments) set(assignment);
    }
    bool has(std::string_view name) const { return places_.contains(name); }
    void unset(std::string_view name) {
        if (has(name)) assignments_[places_[name]] = {};
    }
    std::vector<std::string> list() const {
        std::vector<std::string> result;
        for (const std::string_view assignment : assignments_) {
            if (!assignment.empty()) result.emplace_back(assignment);
        }
        return result;
    }

private:
    std::vector<std::string_view> assignments_;
    std::unordered_map<std::string_view, std::size_t> places_;
};

struct Numbers {
    void set(std::initializer_list<std::string_view> names, std::size_t value) {
        for (const std::string_view name : names) assignments.push_back(fmt::format("{}={}", name, value));
    }
    std::vector<std::string> assignments;
};

std::vector<std::string> describe_job(const JobPlan& job, const HostPlan& host) {
    Numbers numbers;
    numbers.set({"YASMIN_SIZE", "OMPI_COMM_WORLD_SIZE"}, job.size);
    numbers.set({"YASMIN_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}, host.ranks.size());
    if (job.manager == "slurm") {
        numbers.set({"SLURM_NTASKS", "SLURM_NPROCS"}, job.size);
        if (!job.step || !job.step->task_per_rank) numbers.set({"SLURM_NODEID"}, host.index);
        std::string& list = numbers.assignments.emplace_back("SLURM_GTIDS=");
        for (const int rank : host.ranks) list += fmt::format("{}{}", rank == host.ranks[0] ? "" : ",", rank);
    }
    if (job.torch_environment) {
        numbers.set({"WORLD_SIZE"}, job.size);
        numbers.set({"LOCAL_WORLD_SIZE"}, host.ranks.size());
    }
    return std::move(numbers.assignments);
}

} // namespace

std::vector<std::string> variables_to_pass_on(std::vector<std::string> environment, bool in_allocation) {
    std::erase_if(environment, [in_allocation](const std::string& assignment) {
        const std::string_view name = name_in(assignment);
        return belongs_to_host(name, in_allocation) || !reaches_ranks(name, false);
    });
    return environment;
}

std::vector<std::string> variables_beside_step(const JobPlan& job, std::vector<std::string> passed_on) {
    std::erase_if(passed_on,
                  [&](const std::string& assignment) { return !is_withheld(job, name_in(assignment)); });
    return passed_on;
}

std::optional<std::string_view> value_in(const std::vector<std::string>& variables, std::string_view name) {
    for (auto assignment = variables.rbegin(); assignment != variables.rend(); ++assignment) {
        if (assignment->size() > name.size() && name_in(*assignment) == name)
            return std::string_view(*assignment).substr(name.size() + 1);
    }
    return std::nullopt;
}

std::vector<std::string> program_environment(const JobPlan& job, const HostPlan& host, int program,
                                             const char* const* host_environment) {
    std::vector<std::string> of_host;
    for (const char* const* assignment = host_environment; *assignment; ++assignment)
        of_host.emplace_back(*assignment);
    const bool is_other_user =
        value_in(of_host, "USER") != value_in(job.environment, "USER") && value_in(job.environment, "USER");

    const bool is_agent =
        job.programs[program].argv[0] == kAgentProgram; // a copied one has its own libraries

    Variables variables;
    const bool is_clean = job.programs[program].clean_environment;
    if (!is_clean) variables.set_all(job.environment);
    for (const std::string& assignment : of_host) {
        const std::string_view name = name_in(assignment);
        const bool of_user = is_listed(name, kOfTheUser);
        const bool of_task =
            job.step && is_taken_from_task(job, name) && (!is_clean || name.starts_with("SLURM_"));
        if (of_task || belongs_to_host(name, !job.manager.empty()) || (of_user && is_other_user) ||
            (is_agent && name == "LD_LIBRARY_PATH") ||
            ((of_user || name == "PATH") && !variables.has(name))) {
            variables.set(assignment);
        }
    }
    const std::string directory = "PWD=" + working_directory(job, host, program);
    const std::string interfaces = "YASMIN_INTERFACES=" + joined(host.host.interfaces, ",");
    const std::vector<std::string> sizes = describe_job(job, host);
    variables.set(directory);
    if (!host.host.interfaces.empty()) variables.set(interfaces);
    variables.set_all(host.host.environment);
    variables.set_all(job.programs[program].variables);
    variables.set_all(sizes);

    for (const std::string& assignment : rank_environment(job, host, 0, {}))
        variables.unset(name_in(assignment));
    if (job.placement.gpus_per_rank) {
        for (const char* name : kGpuVariables) variables.unset(name);
        for (const char* name : {"CUDA_DEVICE_ORDER", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"})
            variables.unset(name);
    }
    return variables.list();
}

std::vector<std::string> rank_environment(const JobPlan& job, const HostPlan& host, int local_rank,
                                          const Binding& binding) {
    const int rank = host.ranks[local_rank];
    Numbers numbers{binding.variables};
    numbers.set({"YASMIN_RANK", "OMPI_COMM_WORLD_RANK"}, rank);
    numbers.set(
        {"YASMIN_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID"},
        local_rank);
    if (job.manager == "slurm") {
        numbers.set({"SLURM_PROCID"}, rank);
        numbers.set({"SLURM_LOCALID"}, local_rank);
    }
    if (job.torch_environment) {
        numbers.set({"RANK"}, rank);
        numbers.set({"LOCAL_RANK"}, local_rank);
    }
    return std::move(numbers.assignments);
}

void drop_overridden(const JobPlan& job, const HostPlan& host, int local_rank,
                     std::vector<std::string>& variables) {
    if (variables.empty()) return;
    const std::vector<std::string>& of_user = job.programs[job.program_of(host.ranks[local_rank])].variables;
    const std::vector<std::string> of_rank = rank_environment(job, host, local_rank, {});
    Variables kept;
    for (const std::string& assignment : variables) {
        if (is_taken_from_task(job, name_in(assignment))) kept.set(assignment);
    }
    for (const auto* overriding : {&host.host.environment, &of_user, &of_rank}) {
        for (const std::string& assignment : *overriding) kept.unset(name_in(assignment));
    }
    variables = kept.list();
}

} // namespace yasmin
