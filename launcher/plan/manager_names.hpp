#pragma once

#include <map>
#include <string>

#include "plugins/manager.hpp"

namespace yasmin {

/// Translates between the names that a manager and the network have for the job's hosts. The manager is asked
/// once at most, and only about other hosts than this one.
class ManagerNames {
public:
    ManagerNames(const Manager& manager, const Allocation& allocation, const std::string& this_host);

    /// Each returns `name` itself if it knows no other.
    std::string managers_name(const std::string& name);
    std::string own_name(const std::string& name);

private:
    void learn(const HostNames& host);
    void ask_manager();

    std::vector<HostNames> (*ask_)(); ///< Null once there is nothing more to learn.
    HostList known_;                  ///< The hosts' own names and addresses.
    std::map<std::string, std::string> managers_names_, own_names_;
};

} // namespace yasmin
