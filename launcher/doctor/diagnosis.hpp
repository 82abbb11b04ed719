// From what was seen on the hosts to what the user is told. Does no I/O.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "launcher/doctor/facts.hpp"
#include "launcher/protocol/job_spec.hpp"

namespace yasmin::doctor {

/// All that was learnt of one host.
struct HostReport {
    std::string host;
    int ranks = 0;
    std::string failure;         ///< why it was not reached, or did not answer
    std::string fallback_reason; ///< as in connect::Connection
    std::chrono::milliseconds login_time{0};
    std::optional<HostFacts> facts;
    std::vector<std::pair<std::string, std::string>> unreachable_peers; ///< and why
};

struct Finding {
    bool stops; ///< rather than slows or limits
    std::string what, cure;
    std::vector<std::string> hosts;
};

/// What stops a job comes first, and hosts with the same finding share it. `limits` are the caller's.
std::vector<Finding> diagnose(const std::vector<HostReport>& reports,
                              const std::vector<protocol::Limit>& limits);

std::string describe(const std::vector<Finding>& findings, std::size_t hosts);

} // namespace yasmin::doctor
