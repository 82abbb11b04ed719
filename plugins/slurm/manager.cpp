#include <algorithm>
#include <filesystem>

#include "plugins/managers.hpp"
#include "plugins/slurm/component.hpp"
#include "plugins/slurm/gpus.hpp"
#include "plugins/slurm/step.hpp"

namespace yasmin {
namespace slurm {
namespace {

void add_component(const Component& component, const GpuBinding& gpus, Allocation& allocation) {
    std::vector<int> spare = component.slots;
    const auto add = [&](int host, int slots) -> HostTasks& {
        const int place =
            allocation.hosts.add({.name = component.hosts[host].name, .slots = slots, .counted = true});
        if (place == std::ssize(allocation.tasks)) allocation.tasks.push_back({0, gpus});
        spare[host] -= slots;
        return allocation.tasks[place];
    };
    for (const int host : component.host_of_task) add(host, 1).count += component.is_srun_layout;
    allocation.ranks += static_cast<int>(component.host_of_task.size());
    for (int host = 0; host < std::ssize(spare); ++host) {
        if (spare[host]) add(host, spare[host]);
    }
}

/// Steps that a shell of `srun --pty` starts inherit its variables, but not its terminal.
bool step_has_terminal() {
    std::error_code ignored;
    const std::string input =
        std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", variable("SLURM_TASK_PID")), ignored);
    return is_set("SLURM_PTY_PORT") && (input.empty() || input.starts_with("/dev/pts/"));
}

/// Whether this process is part of a task that srun started to work, and not as the user's shell. A job that
/// was submitted from a step inherits that step's variables, and `srun --preserve-env` keeps the job's
/// counts: in both, the two counts differ.
bool is_in_working_step() {
    return to_count(variable("SLURM_STEP_ID")) && is_set("SLURM_STEP_TASKS_PER_NODE") &&
           variable("SLURM_STEP_TASKS_PER_NODE") == variable("SLURM_TASKS_PER_NODE") && !step_has_terminal();
}

Allocation read_allocation() {
    Allocation allocation{.in_order = true, .this_host = std::string(variable("SLURMD_NODENAME"))};
    if (is_in_working_step()) {
        Component step = read_step();
        if (step.hosts.find(allocation.this_host)) {
            allocation.is_own_step = step.hosts.size() == 1;
            if (allocation.is_own_step)
                step.slots[0] = std::max(step.slots[0], count_in("SLURM_CPUS_ON_NODE", 1));
            add_component(step, allocation.is_own_step ? GpuBinding{} : read_gpu_binding(""), allocation);
            return allocation;
        }
    }
    for (const std::string& suffix : component_suffixes())
        add_component(read_component(suffix), read_gpu_binding(suffix), allocation);
    return allocation;
}

std::vector<HostNames> ask_for_host_names() {
    std::vector<std::string> lists;
    for (const std::string& suffix : component_suffixes())
        lists.emplace_back(variable("SLURM_JOB_NODELIST" + suffix));
    const Captured shown = capture({"scontrol", "--oneliner", "show", "nodes", joined(lists, ",")});
    std::vector<HostNames> hosts;
    for (const std::string_view line : split(shown.out, "\n")) {
        const auto value = [&](std::string_view key) {
            const std::size_t start = line.find(key);
            const std::string_view rest = start == line.npos ? "" : line.substr(start + key.size());
            return std::string(rest.substr(0, rest.find(' ')));
        };
        HostNames names{value("NodeName="), value(" NodeHostName="), value(" NodeAddr=")};
        if (!names.own.empty()) hosts.push_back(std::move(names));
    }
    return hosts;
}

} // namespace
} // namespace slurm

constinit const Manager kSlurm = {
    .name = "slurm",
    .detect = [] { return is_set("SLURM_JOB_NODELIST") || is_set("SLURM_JOB_NODELIST_HET_GROUP_0"); },
    .allocation = slurm::read_allocation,
    .step_starter = &slurm::kSrun,
    .host_names = slurm::ask_for_host_names,
    .has_set_gpus = slurm::has_set_gpus,
    .restart_count = "SLURM_RESTART_COUNT",
};

} // namespace yasmin
