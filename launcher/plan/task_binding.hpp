// Gives a host's ranks what a resource manager gave, or would give, its own tasks there.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin {

/// What the manager gave one task of the agents' step.
struct StepTask {
    std::vector<int> cpus;
    MemoryPolicy memory;
    std::vector<std::string> variables; ///< NAME=VALUE, where the host's tasks differ.

    void fields(auto& visit) { visit(cpus, memory, variables); }
};

/// Adds to what yrun's own placement gave each local rank. Called on that host. Ranks take the tasks' CPUs,
/// memory policies and variables if there is a task for each, and in any case their shares of the GPUs.
void bind_as_tasks(const JobPlan& job, const HostPlan& host, std::span<const StepTask> tasks,
                   std::vector<Binding>& bindings);

} // namespace yasmin
