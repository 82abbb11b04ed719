// What `yrun --agent` becomes. Its parent's first message decides.
#pragma once

#include "launcher/agent/reaper.hpp"
#include "launcher/plan/task_binding.hpp"
#include "launcher/protocol/messages.hpp"
#include "launcher/tree/parent_connection.hpp"

namespace yasmin::agent {

/// Waits for the first message. Exits if the parent goes without one.
protocol::Down await_role(const tree::Parent& parent);

Supervisor supervisor_of(const protocol::Assign& assignment);

/// Runs a job's ranks here. The process must have come from `fork_under_reaper`.
void run_agent(tree::Parent parent, const protocol::Assign& assignment, std::vector<StepTask> tasks = {});

/// Starts the agents of several hosts, this one among them, and passes their messages on.
void run_relay(tree::Parent parent, protocol::Assign assignment);

} // namespace yasmin::agent
