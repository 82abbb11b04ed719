// The variables that a rank starts with, as NAME=VALUE. A rank's environment is its program's followed
// by its own: no name occurs twice, and none starts with PMI_ or PMIX_ unless the user set it.
#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin {

/// What all ranks of one program on one host have in common. Called on that host, whose own values
/// (`host_environment`, the agent's) stand in for those that were left behind with the caller.
std::vector<std::string> program_environment(const JobPlan& job, const HostPlan& host, int program,
                                             const char* const* host_environment);

/// The few that differ from rank to rank, the binding's included.
std::vector<std::string> rank_environment(const JobPlan& job, const HostPlan& host, int local_rank,
                                          const Binding& binding);

} // namespace yasmin
