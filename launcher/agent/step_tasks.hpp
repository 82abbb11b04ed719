// A resource manager's step may start `yrun --agent` as several tasks on a host, one for each rank. The first
// becomes the agent. The others tell it what the manager gave them, and then only keep their places until it
// ends.
#pragma once

#include <vector>

#include "launcher/plan/task_binding.hpp"

namespace yasmin::agent {

/// This host's tasks, in order; none unless the step has a task for each rank. Returns only in the first,
/// which is left with all their CPUs, and with only those variables that all of them have.
std::vector<StepTask> gather_step_tasks();

} // namespace yasmin::agent
