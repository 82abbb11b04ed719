// From the options and the surroundings to the hosts that a job may use.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "launcher/plan/planner.hpp"
#include "plugins/manager.hpp"

namespace yasmin {

struct HostContext {
    std::string this_host;
    std::optional<Allocation> allocation;
    /// The allocation's name for a host that it knows by another. May be empty.
    std::function<std::string(const std::string& name)> managers_name;
    std::function<HostList()> booted_hosts;
    /// How many objects of that level each of the hosts has.
    std::function<std::vector<int>(const std::vector<Host>& hosts, Level level)> count_objects;
};

/// Reads the hostfiles, leaves out what is excluded, and settles each host's slots and limit.
AvailableHosts choose_hosts(const Options& options, const HostContext& context);

} // namespace yasmin
