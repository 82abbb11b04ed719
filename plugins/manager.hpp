// A resource manager, as the launcher sees it. Each folder beside this file defines one.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"
#include "hostfiles/host_list.hpp"

namespace yasmin {

/// What a manager granted to the job that this process is part of.
struct Allocation {
    HostList hosts;
    int ranks = 0;         ///< How many the user asked the manager for; 0: one for each slot.
    bool in_order = false; ///< Ranks follow the list's mentions, and do not fill one host after another.
};

/// A command that runs a program once on each of some hosts. The copies inherit its environment.
struct Step {
    Command command;
    std::vector<std::string> hosts;
};

struct StepStarter {
    /// Covers the hosts with as few steps as it can: as a rule, one.
    std::vector<Step> (*steps)(std::span<const std::string> hosts, const std::vector<std::string>& program);

    /// From all that it has printed, the line that says why copies ended or never ran. Empty if none does.
    std::string_view (*error_message)(std::string_view output);
    /// Marks an error message that gives only a copy's exit status.
    std::string_view bare_exit;

    /// The variables in which a copy finds its host's name, and the address of the host that started it.
    const char* own_name;
    const char* launcher_address;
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

    bool has_starter() const { return start_on_host || step_starter; }
};

/// The manager in whose allocation this process runs, or null.
const Manager* current_manager();

/// Null if no manager has that name.
const Manager* find_manager(std::string_view name);

} // namespace yasmin
