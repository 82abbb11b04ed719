// What `yasmin doctor` and the agents that it starts say to each other:
// CheckRequest, HostFacts, a list of ListenAddress, and for each of those why it cannot be reached, if so.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin::doctor {

struct CheckRequest {
    JobPlan job;
    HostPlan host;

    void fields(auto& visit) { visit(job, host); }
};

/// Where an agent listens for the others.
struct ListenAddress {
    std::vector<std::string> addresses;
    int port = 0;
    std::string identity; ///< what it answers: many hosts have a bridge with one and the same address

    void fields(auto& visit) { visit(addresses, port, identity); }
};

struct HostFacts {
    bool agent_was_copied = false;
    std::vector<std::string> path_errors; ///< of the working directory, the programs and their libraries
    std::vector<std::string> missing_interfaces;
    std::string userfault_error; ///< empty if userfaultfd does what the runtime needs
    int cpus = 0;
    int ports = 0; ///< how many YASMIN_PORTS allows; 0: any
    bool has_rdma = false;
    std::vector<std::uint64_t> hard_limits; ///< by RLIMIT_*
    ListenAddress listen_address;

    void fields(auto& visit) {
        visit(agent_was_copied, path_errors, missing_interfaces, userfault_error, cpus, ports, has_rdma,
              hard_limits, listen_address);
    }
};

} // namespace yasmin::doctor
