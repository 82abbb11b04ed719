#include "plugins/slurm/step.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/fd.hpp"
#include "plugins/managers.hpp"
#include "plugins/slurm/component.hpp"
#include "plugins/slurm/gpus.hpp"
#include "plugins/slurm/step_variables.hpp"

namespace yasmin::slurm {
namespace {

/// What stands between two colons on srun's command line.
struct Request {
    std::vector<std::string> hosts;
    std::vector<std::string> options;
};

/// The job's own list stays short for any number of hosts.
std::string nodelist_option(const std::vector<std::string>& hosts, std::size_t granted,
                            const std::string& suffix) {
    return "--nodelist=" + (hosts.size() == granted ? std::string(variable("SLURM_JOB_NODELIST" + suffix))
                                                    : joined(hosts, ","));
}

/// srun misreads a file with CRLF or a byte-order mark, so it gets the names, unless no argument can hold
/// them.
std::string list_of_tasks(const Component& component) {
    constexpr std::size_t kLongestArgument = 120'000;
    std::string list;
    for (const int host : component.host_of_task)
        list += (list.empty() ? "" : ",") + component.hosts[host].name;
    if (list.size() <= kLongestArgument) return list;
    return is_set("SLURM_HOSTFILE") ? std::filesystem::absolute(variable("SLURM_HOSTFILE")).string()
                                    : std::string(variable("SLURM_ARBITRARY_NODELIST"));
}

/// A step inherits a request per task or per host. If it overlaps others and has several hosts, it gets too
/// few of the GPUs that were counted for the whole job. But Slurm has no count per socket for steps, and
/// answers one with all that the job has on each host.
void ask_for_jobs_gpus(std::size_t hosts, const std::string& suffix, std::vector<std::string>& options) {
    if (read_gpu_request(suffix) == GpuRequest::kInAll) {
        if (hosts > 1 || !is_set("SLURM_GPUS" + suffix)) return options.push_back("--gpus-per-socket=1");
        options.push_back(fmt::format("--gpus={}", variable("SLURM_GPUS" + suffix)));
    }
    if (is_set("SLURM_CPUS_PER_GPU" + suffix))
        options.push_back(fmt::format("--cpus-per-gpu={}", variable("SLURM_CPUS_PER_GPU" + suffix)));
}

/// The rest is in the job's variables, as for a plain srun.
Request jobs_own_tasks(std::vector<std::string> hosts, const std::string& suffix) {
    const Component component = read_component(suffix);
    std::vector<std::string> options = {fmt::format("--ntasks={}", component.host_of_task.size())};
    if (!component.is_arbitrary) {
        options.push_back(fmt::format("--nodes={}", hosts.size()));
        // By count alone, srun would wait for ever for a node that has failed and left the job.
        options.push_back(nodelist_option(hosts, component.hosts.size(), suffix));
        if (variable("SLURM_DISTRIBUTION" + suffix).starts_with("arbitrary"))
            options.emplace_back("--distribution=block");
    } else {
        options.insert(options.end(), {"--distribution=arbitrary", "--nodelist=" + list_of_tasks(component)});
    }
    // From 22.05 to 23.02, srun overlooks the job's count.
    if (const int cpus = cpus_per_task(suffix); cpus && !is_set("SRUN_CPUS_PER_TASK" + suffix))
        options.push_back(fmt::format("--cpus-per-task={}", cpus));
    ask_for_jobs_gpus(hosts.size(), suffix, options);
    return {std::move(hosts), std::move(options)};
}

/// No variable says how many GPUs the job has on each host.
std::map<std::string, int> ask_for_gpus(const std::string& job) {
    const Captured shown = capture({"scontrol", "--details", "show", "job", job});
    if (shown.status != 0) fail("scontrol cannot show job {}: {}", job, trimmed(shown.err));
    return gpus_by_host(shown.out, job);
}

/// Slurm refuses a step more GPUs per host than the job has on its poorest, so each richer host needs its
/// own.
std::vector<Request> by_gpus(const std::vector<std::string>& hosts, std::map<std::string, int> gpus) {
    int fewest = kMaxRanks;
    for (const auto& entry : gpus) fewest = std::min(fewest, entry.second);
    std::vector<Request> sets = {{{}, {fmt::format("--gpus-per-node={}", fewest)}}};
    for (const std::string& host : hosts) {
        if (gpus[host] <= fewest) {
            sets[0].hosts.push_back(host);
        } else {
            sets.push_back({{host}, {fmt::format("--gpus={}", gpus[host])}});
        }
    }
    if (sets[0].hosts.empty()) sets.erase(sets.begin());
    return sets;
}

/// A step inherits the job's request for GPUs, which fits one task on each host only if it was per host.
std::vector<Request> task_per_host(const std::vector<std::string>& hosts, std::size_t granted,
                                   const std::string& suffix) {
    std::vector<Request> requests =
        read_gpu_request(suffix) != GpuRequest::kPerHost
            ? by_gpus(hosts, ask_for_gpus(std::string(variable("SLURM_JOB_ID" + suffix))))
            : std::vector<Request>{{hosts}};
    for (Request& request : requests) {
        const std::size_t count = request.hosts.size();
        request.options.insert(
            request.options.end(),
            {nodelist_option(request.hosts, granted, suffix), fmt::format("--nodes={}", count),
             fmt::format("--ntasks={}", count), "--ntasks-per-node=1", "--whole", "--cpu-bind=none"});
    }
    return requests;
}

/// srun adds its own variables to any list.
std::string export_option(const std::vector<std::string>& variables, const StepOptions& options) {
    if (!options.clean_environment) return "--export=ALL";
    std::string option = "--export=PATH,HOME,USER,LOGNAME,SHELL,LD_LIBRARY_PATH";
    for (const std::string& assignment : variables)
        option += ',' + assignment.substr(0, assignment.find('='));
    return option;
}

void add_request(Step& step, const Request& request, const std::vector<std::string>& program) {
    std::vector<std::string>& argv = step.command.argv;
    if (!step.hosts.empty()) argv.emplace_back(":");
    argv.insert(argv.end(), request.options.begin(), request.options.end());
    argv.insert(argv.end(), {"--overlap", "--chdir=/"});
    argv.insert(argv.end(), program.begin(), program.end());
    step.hosts.insert(step.hosts.end(), request.hosts.begin(), request.hosts.end());
}

std::vector<Step> srun_steps(std::span<const std::string> hosts, const std::vector<std::string>& program,
                             const std::vector<std::string>& variables, const StepOptions& options) {
    std::vector<std::string> environment = srun_environment(options);
    environment.insert(environment.end(), variables.begin(), variables.end());
    const Step blank{
        {.argv = {"srun", "--job-name=yrun", "--quiet", "--mpi=none", "--propagate=NONE",
                  export_option(variables, options), "--kill-on-bad-exit=0", "--no-kill", "--wait=0"},
         .environment = std::move(environment)}};

    std::vector<Step> steps;
    const std::vector<std::string> suffixes = component_suffixes();
    for (std::size_t group = 0; group < suffixes.size(); ++group) {
        const std::string& suffix = suffixes[group];
        const HostList granted = host_list_in("SLURM_JOB_NODELIST" + suffix);
        std::vector<std::string> ours;
        std::copy_if(hosts.begin(), hosts.end(), std::back_inserter(ours),
                     [&](const std::string& host) { return granted.find(host); });
        if (ours.empty()) continue;
        std::vector<Request> requests = options.task_per_rank
                                            ? std::vector{jobs_own_tasks(std::move(ours), suffix)}
                                            : task_per_host(ours, granted.size(), suffix);

        if (steps.size() < requests.size()) steps.resize(requests.size(), blank);
        auto step = steps.begin();
        for (Request& request : requests) {
            if (!suffix.empty()) request.options.push_back(fmt::format("--het-group={}", group));
            add_request(*step++, request, program);
        }
    }
    return steps;
}

/// proctrack/cgroup puts a step into a cgroup of its own, under the freezer or in the unified hierarchy.
bool is_tracked_by_cgroup() {
    const std::string cgroups =
        ::access("/proc/self/cgroup", R_OK) == 0 ? read_file("/proc/self/cgroup") : "";
    return std::ranges::any_of(split(cgroups, "\n"), [](std::string_view line) {
        return (line.starts_with("0::") || contains(line, ":freezer:")) && contains(line, "/step_");
    });
}

constexpr const char* kCancelled = " CANCELLED AT ";

std::string_view line_with(std::string_view output, std::string_view sign) {
    for (const std::string_view line : split(output, "\n")) {
        if (contains(line, sign)) return line;
    }
    return {};
}

std::string srun_error_message(std::string_view output) {
    if (const std::string_view line = line_with(output, kCancelled); !line.empty()) return std::string(line);
    // These need not name their host. The line about the task's exit follows, as "srun: error: HOST: task 1:
    // ...".
    const std::string_view exit = line_with(output, ": task");
    for (const std::string_view sign : {"execve()", "error while loading"}) {
        const std::string_view line = line_with(output, sign);
        if (line.empty()) continue;
        if (exit.empty()) return {};
        return fmt::format("{}: {}", exit.substr(0, exit.find(": task")), line.substr(line.find(sign)));
    }
    for (const std::string_view of_agent : {"yrun: ", "its agent "}) {
        if (const std::string_view line = line_with(output, of_agent); !line.empty())
            return std::string(line);
    }
    return std::string(exit);
}

} // namespace

constinit const StepStarter kSrun = {
    .steps = srun_steps,
    .withholds = withholds,
    .error_message = srun_error_message,
    .bare_exit = "Exited with exit code",
    .cancelled = kCancelled,
    .signals_tasks_alone = is_tracked_by_cgroup,
    .own_name = "SLURMD_NODENAME",
    .launcher_address = "SLURM_LAUNCH_NODE_IPADDR",
    .local_id = "SLURM_LOCALID",
    .local_tasks = "SLURM_GTIDS",
};

} // namespace yasmin::slurm
