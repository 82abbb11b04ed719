#include <algorithm>

#include "plugins/managers.hpp"

namespace yasmin {
namespace {

/// "2(x3),1" stands for 2, 2, 2, 1.
std::vector<int> counts_in(const std::string& name) {
    return blaming(name, [&] {
        std::vector<int> counts;
        for (const std::string_view item : split(variable(name), ",")) {
            const std::size_t open = item.ends_with(')') ? item.find("(x") : item.npos;
            const int most_repeats = kMostHosts - static_cast<int>(counts.size());
            const int repeats = open == item.npos ? 1
                                                  : parse_count(item.substr(open + 2, item.size() - open - 3),
                                                                1, most_repeats, item);
            counts.insert(counts.end(), repeats, parse_count(item.substr(0, open), 0, kMostRanks, item));
        }
        return counts;
    });
}

int count_in(const std::string& name, int fallback) {
    return is_set(name)
               ? blaming(name, [&] { return parse_count(variable(name), 1, kMostRanks, variable(name)); })
               : fallback;
}

/// What ends the variables' names for each component of a heterogeneous job, or for the one of a plain job.
std::vector<std::string> component_suffixes() {
    std::vector<std::string> suffixes;
    for (int group = 0; is_set(fmt::format("SLURM_JOB_NODELIST_HET_GROUP_{}", group)); ++group) {
        suffixes.push_back(fmt::format("_HET_GROUP_{}", group));
    }
    if (suffixes.empty()) suffixes.emplace_back();
    return suffixes;
}

void read_component(const std::string& suffix, Allocation& allocation) {
    const HostList hosts = host_list_in("SLURM_JOB_NODELIST" + suffix);
    std::vector<int> slots = counts_in("SLURM_TASKS_PER_NODE" + suffix);
    int ranks = count_in("SLURM_NTASKS" + suffix, 0);
    if (slots.size() != hosts.size()) {
        if (!slots.empty()) ranks = 0; // both describe a smaller step, such as a shell's
        slots = counts_in("SLURM_JOB_CPUS_PER_NODE" + suffix);
        const int cpus_per_task = count_in("SLURM_CPUS_PER_TASK" + suffix, 1);
        for (int& count : slots) count = std::max(count / cpus_per_task, 1);
    }
    if (slots.size() != hosts.size()) {
        fail(
            "SLURM_JOB_NODELIST{0} names {1} hosts, but neither SLURM_TASKS_PER_NODE{0} nor "
            "SLURM_JOB_CPUS_PER_NODE{0} has that many counts",
            suffix, hosts.size());
    }
    const int slots_before = allocation.hosts.slots();
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        if (slots[i]) allocation.hosts.add({.name = hosts[i].name, .slots = slots[i], .counted = true});
    }
    const int granted = allocation.hosts.slots() - slots_before;
    allocation.ranks += ranks ? std::min(ranks, granted) : granted;
}

Allocation read_allocation() {
    Allocation allocation;
    for (const std::string& suffix : component_suffixes()) read_component(suffix, allocation);
    return allocation;
}

/// srun reads its options from variables too, and a job's own would shape the agents' step as if they
/// were ranks. Only those that say which job and cluster it is are kept.
bool steers_srun(std::string_view assignment) {
    if (!assignment.starts_with("SLURM_") && !assignment.starts_with("SRUN_")) return false;
    for (const std::string_view kept :
         {"SLURM_JOB_ID", "SLURM_JOBID", "SLURM_JOB_NODELIST", "SLURM_JOB_NUM_NODES",
          "SLURM_JOB_CPUS_PER_NODE", "SLURM_NODE_ALIASES", "SLURM_HET_SIZE", "SLURM_CONF", "SLURM_CLUSTER",
          "SLURM_WORKING_CLUSTER", "SLURM_JWT", "SLURM_NETWORK", "SLURM_SPANK_"}) {
        if (assignment.starts_with(kept)) return false;
    }
    return true;
}

/// One task on each host, with all that the job has there, beside any other step.
Command srun_command(std::span<const std::string> hosts, const std::vector<std::string>& program) {
    Command command{.argv = {"srun", "--job-name=yrun", "--quiet", "--mpi=none", "--export=ALL",
                             "--kill-on-bad-exit=0", "--wait=0"},
                    .environment = current_environment()};
    std::erase_if(*command.environment, steers_srun);

    const std::vector<std::string> suffixes = component_suffixes();
    bool first = true;
    for (std::size_t group = 0; group < suffixes.size(); ++group) {
        const HostList granted = host_list_in("SLURM_JOB_NODELIST" + suffixes[group]);
        std::vector<std::string> names;
        std::copy_if(hosts.begin(), hosts.end(), std::back_inserter(names),
                     [&](const std::string& host) { return granted.find(host); });
        if (names.empty()) continue;
        std::vector<std::string>& argv = command.argv;
        if (!std::exchange(first, false)) argv.emplace_back(":");
        if (!suffixes[group].empty()) argv.push_back(fmt::format("--het-group={}", group));
        // The job's own list is short, and no limit on an argument's length applies to it.
        const std::string list = names.size() == granted.size()
                                     ? std::string(variable("SLURM_JOB_NODELIST" + suffixes[group]))
                                     : joined(names, ",");
        argv.insert(argv.end(), {"--nodelist=" + list, fmt::format("--nodes={}", names.size()),
                                 fmt::format("--ntasks={}", names.size()), "--ntasks-per-node=1", "--overlap",
                                 "--whole", "--cpu-bind=none", "--chdir=/"});
        argv.insert(argv.end(), program.begin(), program.end());
    }
    return command;
}

std::string_view srun_complaint(std::string_view output) {
    for (const std::string_view sign :
         {" CANCELLED AT ", "execve()", "error while loading", "yrun: ", ": task"}) {
        for (const std::string_view line : split(output, "\n")) {
            if (line.find(sign) != line.npos) return line;
        }
    }
    return {};
}

constexpr StepStarter kSrun = {srun_command, srun_complaint, "SLURMD_NODENAME", "SLURM_LAUNCH_NODE_IPADDR"};

} // namespace

constinit const Manager kSlurm = {
    .name = "slurm",
    .detect = [] { return is_set("SLURM_JOB_NODELIST") || is_set("SLURM_JOB_NODELIST_HET_GROUP_0"); },
    .allocation = read_allocation,
    .step_starter = &kSrun,
};

} // namespace yasmin
