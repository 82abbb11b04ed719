// A resource manager, as the launcher sees it. Each folder beside this file defines one.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hostfiles/host_list.hpp"

namespace yasmin {

/// What a manager granted to the job that this process is part of.
struct Allocation {
    HostList hosts;
    int ranks = 0; ///< How many the user asked the manager for; 0: one for each slot.
};

struct Manager {
    std::string_view name;

    /// Whether the environment is that of one of its jobs.
    bool (*detect)();

    /// Throws an Error that names the variable or file at fault.
    Allocation (*allocation)();

    /// The words that run a command on one host, with its standard streams connected; the command
    /// follows them. Null if the manager has no such starter.
    std::vector<std::string> (*start_on_host)(const std::string& host) = nullptr;

    /// The words that run a command once on each of the hosts, all in one step. Every copy reads the
    /// starter's standard input. Null if the manager has no such starter.
    std::vector<std::string> (*start_on_all)(std::span<const std::string> hosts) = nullptr;
};

/// The manager in whose allocation this process runs, or null.
const Manager* current_manager();

/// Null if no manager has that name.
const Manager* find_manager(std::string_view name);

} // namespace yasmin
