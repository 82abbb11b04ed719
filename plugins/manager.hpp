// A resource manager, as the launcher sees it. Each folder beside this file defines one.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"
#include "hostfiles/host_list.hpp"
#include "plugins/gpu_binding.hpp"

namespace yasmin {

/// What the manager's own launcher would start on one host.
struct HostTasks {
    int count = 0; ///< 0: none, or not known.
    GpuBinding gpus;
};

/// What a manager granted to the job that this process is part of.
struct Allocation {
    HostList hosts;
    int ranks = 0;         ///< How many the user asked the manager for; 0: one for each slot.
    bool in_order = false; ///< Ranks follow the list's mentions, and do not fill one host after another.

    std::vector<HostTasks> tasks; ///< For each host. Empty if the manager has no steps.
    bool is_own_step = false;     ///< It is the one host of this process's step, which ranks must not leave.
    std::string this_host;        ///< The manager's name for it, if it has its own.
};

/// A command that runs a program on some hosts. Each copy is a task.
struct Step {
    Command command;
    std::vector<std::string> hosts;
};

struct StepOptions {
    /// The step has the job's own tasks, placed and bound by the manager. Otherwise it has one on each host,
    /// with all that the job has there.
    bool task_per_rank = false;
    bool clean_environment = false; ///< Tasks get only the user's and the manager's own variables.

    void fields(auto& visit) { visit(task_per_rank, clean_environment); }
};

struct StepStarter {
    /// Covers the hosts with as few steps as it can: as a rule, one. Tasks get this process's variables,
    /// less those that are withheld, and `variables`, which appear on no command line.
    std::vector<Step> (*steps)(std::span<const std::string> hosts, const std::vector<std::string>& program,
                               const std::vector<std::string>& variables, const StepOptions& options);

    /// Whether a variable would steer the starter wrongly. A task's value of it is not the user's.
    bool (*withholds)(std::string_view name, const StepOptions& options);

    /// From all that it has printed, the line that says why copies ended or never ran. Empty if none does.
    std::string (*error_message)(std::string_view output);
    /// Marks an error message that gives only a copy's exit status.
    std::string_view bare_exit;
    /// Marks one that says that the manager has ended the step on purpose.
    std::string_view cancelled;

    /// In a task: whether the manager's signals go to tasks, and not to their children.
    bool (*signals_tasks_alone)();

    /// The variables in which a copy finds its host's name, and the address of the host that started it.
    const char* own_name;
    const char* launcher_address;
    /// Those that hold its place among its host's tasks, and a list with an entry for each of them.
    const char* local_id;
    const char* local_tasks;
};

/// What the network calls a host, which the manager may know by another name.
struct HostNames {
    std::string managers, own, address;
};

struct Manager {
    std::string_view name;

    /// Whether the environment is that of one of its jobs.
    bool (*detect)();

    /// Throws an Error that names the variable or file at fault.
    Allocation (*allocation)();

    /// The words that run a command on one host, as "rsh HOST" would. Null if it has no such starter.
    std::vector<std::string> (*start_on_host)(const std::string& host) = nullptr;

    /// Part of what that starter says when a host has no room for one more process just now.
    std::string_view busy_starter = {};

    /// Set if that starter connects no streams: a variable that holds the same secret in all of a
    /// job's processes, with which an agent can connect back.
    const char* job_secret = nullptr;

    const StepStarter* step_starter = nullptr;

    /// Asks the manager about the job's hosts, which takes a while. Null if it has no names of its own.
    std::vector<HostNames> (*host_names)() = nullptr;

    /// Whether that list of visible GPUs is the one that it set here, and not the user's. Null: all are its
    /// own.
    bool (*has_set_gpus)(std::string_view list) = nullptr;

    /// Set if it may run a job again: a variable that counts the runs before this one.
    const char* restart_count = nullptr;

    bool has_starter() const { return start_on_host || step_starter; }
};

/// The manager in whose allocation this process runs, or null.
const Manager* current_manager();

/// Null if no manager has that name.
const Manager* find_manager(std::string_view name);

/// Whether that is the name of a manager whose starter makes steps.
inline bool starts_steps(std::string_view name) {
    const Manager* manager = find_manager(name);
    return manager && manager->step_starter;
}

} // namespace yasmin
