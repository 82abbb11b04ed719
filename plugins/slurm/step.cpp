#include "plugins/slurm/step.hpp"

#include <algorithm>
#include <map>

#include "plugins/managers.hpp"

namespace yasmin {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [text](std::string_view start) { return text.starts_with(start); });
}

/// srun reads its options from variables too, and a job's own would shape the agents' step as if they
/// were ranks. Only those that say which job and cluster it is are kept.
bool steers_srun(std::string_view assignment) {
    return starts_with_any(assignment, {"SLURM_", "SRUN_"}) &&
           !starts_with_any(
               assignment,
               {"SLURM_JOB_ID", "SLURM_JOBID", "SLURM_JOB_NODELIST", "SLURM_JOB_NUM_NODES",
                "SLURM_JOB_CPUS_PER_NODE", "SLURM_NODE_ALIASES", "SLURM_HET_SIZE", "SLURM_CONF",
                "SLURM_CLUSTER", "SLURM_WORKING_CLUSTER", "SLURM_JWT", "SLURM_NETWORK", "SLURM_SPANK_"});
}

/// A step inherits the job's request for GPUs, which fits one task on each host only if it was per host.
bool asks_for_gpus_by_job_or_task(std::string_view assignment) {
    return assignment.starts_with("SLURM_GPUS") &&
           !starts_with_any(assignment, {"SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_NODE"});
}

/// From "gpu:a100:2(IDX:0,3),nic:1" to 2.
int gpus_in(std::string_view resources) {
    int gpus = 0;
    for (const std::string_view resource : split(resources, ",(")) {
        if (resource.starts_with("gpu:"))
            gpus += to_count(resource.substr(resource.rfind(':') + 1)).value_or(0);
    }
    return gpus;
}

/// How many GPUs the job has on each host, which no variable says.
std::map<std::string, int> gpus_by_host(const std::string& job) {
    const Captured shown = capture({"scontrol", "--details", "show", "job", job});
    if (shown.status != 0) fail("scontrol cannot show job {}: {}", job, trimmed(shown.err));
    std::map<std::string, int> gpus;
    bool is_ours = false; // the id of an array's or a heterogeneous job's leader shows the others too
    for (const std::string_view line : split(shown.out, "\n")) {
        const std::vector<std::string_view> words = split(line);
        if (line.starts_with("JobId=")) is_ours = words[0] == "JobId=" + job;
        if (!is_ours || words.size() < 2 || !words[0].starts_with("Nodes=") ||
            !words.back().starts_with("GRES="))
            continue;
        const auto value = [](std::string_view word) { return word.substr(word.find('=') + 1); };
        for (const Host& host : parse_host_list(value(words[0])))
            gpus[host.name] = gpus_in(value(words.back()));
    }
    return gpus;
}

/// Adds one component, as srun calls what stands between colons.
void add_component(Step& step, const std::vector<std::string>& hosts, std::vector<std::string> options,
                   const std::vector<std::string>& program) {
    std::vector<std::string>& argv = step.command.argv;
    if (!step.hosts.empty()) argv.emplace_back(":");
    argv.insert(argv.end(), options.begin(), options.end());
    argv.insert(argv.end(),
                {fmt::format("--nodes={}", hosts.size()), fmt::format("--ntasks={}", hosts.size()),
                 "--ntasks-per-node=1", "--overlap", "--whole", "--cpu-bind=none", "--chdir=/"});
    argv.insert(argv.end(), program.begin(), program.end());
    step.hosts.insert(step.hosts.end(), hosts.begin(), hosts.end());
}

/// Hosts that can be in one step, and the option that gets them all their GPUs.
struct Alike {
    std::vector<std::string> hosts;
    std::string gpu_option;
};

/// Slurm refuses a step more GPUs per host than the job has on its poorest, so each richer host needs its
/// own.
std::vector<Alike> by_gpus(const std::vector<std::string>& hosts, std::map<std::string, int> gpus) {
    int fewest = kMaxRanks;
    for (const auto& entry : gpus) fewest = std::min(fewest, entry.second);
    std::vector<Alike> sets = {{{}, fmt::format("--gpus-per-node={}", fewest)}};
    for (const std::string& host : hosts) {
        if (gpus[host] <= fewest) {
            sets[0].hosts.push_back(host);
        } else {
            sets.push_back({{host}, fmt::format("--gpus={}", gpus[host])});
        }
    }
    if (sets[0].hosts.empty()) sets.erase(sets.begin());
    return sets;
}

std::vector<Step> srun_steps(std::span<const std::string> hosts, const std::vector<std::string>& program) {
    std::vector<std::string> environment = current_environment();
    const bool count_gpus = std::any_of(environment.begin(), environment.end(), asks_for_gpus_by_job_or_task);
    std::erase_if(environment, steers_srun);
    const Step blank{{.argv = {"srun", "--job-name=yrun", "--quiet", "--mpi=none", "--export=ALL",
                               "--kill-on-bad-exit=0", "--wait=0"},
                      .environment = std::move(environment)}};

    std::vector<Step> steps;
    const std::vector<std::string> suffixes = slurm_component_suffixes();
    for (std::size_t group = 0; group < suffixes.size(); ++group) {
        const std::string& suffix = suffixes[group];
        const HostList granted = host_list_in("SLURM_JOB_NODELIST" + suffix);
        std::vector<std::string> ours;
        std::copy_if(hosts.begin(), hosts.end(), std::back_inserter(ours),
                     [&](const std::string& host) { return granted.find(host); });
        if (ours.empty()) continue;
        const std::vector<Alike> sets =
            count_gpus ? by_gpus(ours, gpus_by_host(std::string(variable("SLURM_JOB_ID" + suffix))))
                       : std::vector<Alike>{{ours}};

        if (steps.size() < sets.size()) steps.resize(sets.size(), blank);
        auto step = steps.begin();
        for (const Alike& set : sets) {
            // The job's own list stays short for any number of hosts.
            const bool all = set.hosts.size() == granted.size();
            std::vector<std::string> options = {
                "--nodelist=" +
                (all ? std::string(variable("SLURM_JOB_NODELIST" + suffix)) : joined(set.hosts, ","))};
            if (!suffix.empty()) options.push_back(fmt::format("--het-group={}", group));
            if (count_gpus) options.push_back(set.gpu_option);
            add_component(*step++, set.hosts, std::move(options), program);
        }
    }
    return steps;
}

std::string_view srun_error_message(std::string_view output) {
    for (const std::string_view sign :
         {" CANCELLED AT ", "execve()", "error while loading", "yrun: ", ": task"}) {
        for (const std::string_view line : split(output, "\n")) {
            if (line.find(sign) != line.npos) return line;
        }
    }
    return {};
}

} // namespace

constinit const StepStarter kSrun = {srun_steps, srun_error_message, "Exited with exit code",
                                     "SLURMD_NODENAME", "SLURM_LAUNCH_NODE_IPADDR"};

} // namespace yasmin
