// What `yasmin doctor` and the agents that it starts say to each other:
// Question, HostFacts, a list of Endpoint, and for each of those why it cannot be reached, if so.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin::doctor {

struct Question {
    JobPlan job;
    HostPlan host;

    void fields(auto& visit) { visit(job, host); }
};

/// Where an agent listens for the others.
struct Endpoint {
    std::vector<std::string> addresses;
    int port = 0;
    std::string token; ///< what it answers: many hosts have a bridge with one and the same address

    void fields(auto& visit) { visit(addresses, port, token); }
};

struct HostFacts {
    bool agent_was_brought = false;
    std::vector<std::string> path_faults; ///< of the working directory, the programs and their libraries
    std::vector<std::string> missing_interfaces;
    std::string userfault_fault; ///< empty if userfaultfd does what the runtime needs
    int cpus = 0;
    int ports = 0; ///< how many YASMIN_PORTS allows; 0: any
    bool has_rdma = false;
    std::vector<std::uint64_t> hard_limits; ///< by RLIMIT_*
    Endpoint endpoint;

    void fields(auto& visit) {
        visit(agent_was_brought, path_faults, missing_interfaces, userfault_fault, cpus, ports, has_rdma,
              hard_limits, endpoint);
    }
};

} // namespace yasmin::doctor
