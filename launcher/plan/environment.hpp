// The variables that a rank starts with, as NAME=VALUE. A rank's environment is its program's followed
// by its own: no name occurs twice, and none starts with PMI_ or PMIX_ unless the user set it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin {

/// The caller's variables, less those that describe its own host, login or job step.
std::vector<std::string> variables_to_pass_on(std::vector<std::string> environment, bool in_allocation);

/// Of those, the ones that the agents' step does not bring to each host itself.
std::vector<std::string> variables_beside_step(const JobPlan& job, std::vector<std::string> passed_on);

/// The last value that the list gives to that name.
std::optional<std::string_view> value_in(const std::vector<std::string>& variables, std::string_view name);

/// What all ranks of one program on one host have in common. Called on that host, whose own values
/// (`host_environment`, the agent's) stand in for those that were left behind with the caller. An agent that
/// is a step's task has the caller's variables already, with all that the manager and the site changed on its
/// host.
std::vector<std::string> program_environment(const JobPlan& job, const HostPlan& host, int program,
                                             const char* const* host_environment);

/// The few that differ from rank to rank, the binding's included.
std::vector<std::string> rank_environment(const JobPlan& job, const HostPlan& host, int local_rank,
                                          const Binding& binding);

/// Takes out of one task's variables those that reach no rank, or that the user or yrun sets for this one.
void drop_overridden(const JobPlan& job, const HostPlan& host, int local_rank,
                     std::vector<std::string>& variables);

} // namespace yasmin
