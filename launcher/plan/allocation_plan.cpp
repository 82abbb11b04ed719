#include "launcher/plan/allocation_plan.hpp"

#include <algorithm>

#include "launcher/placement/assignment.hpp"

namespace yasmin {
namespace {

const HostTasks& tasks_on(const HostPlan& host, const Allocation& allocation) {
    return allocation.tasks.at(allocation.hosts.place_of(*allocation.hosts.find(host.host.name)));
}

/// Whether every host has as many ranks as the manager's own launcher would start there.
bool ranks_are_tasks(const Plan& plan, const Allocation& allocation) {
    return plan.job.size == allocation.ranks &&
           std::all_of(plan.hosts.begin(), plan.hosts.end(), [&](const HostPlan& host) {
               return std::ssize(host.ranks) == tasks_on(host, allocation).count;
           });
}

/// Such options divide all that the job has on a host.
bool places_by_options(const Plan& plan) {
    const Placement& placement = plan.job.placement;
    return placement.bind_to != Level::kUnset || placement.gpus_per_rank || !plan.hosts[0].rankfile.empty() ||
           binds_cpus(placement, cpu_requests(plan.job, plan.hosts[0]));
}

} // namespace

void fit_to_allocation(Plan& plan, const Options& options, const Manager& manager,
                       const Allocation& allocation, ManagerNames& names) {
    plan.job.manager = manager.name;
    if (plan.via.empty() && manager.has_starter() && !allocation.is_own_step) plan.via = manager.name;
    if (plan.via != manager.name) {
        for (HostPlan& host : plan.hosts) host.host.name = names.own_name(host.host.name);
        for (Host& host : plan.idle_hosts) host.name = names.own_name(host.name);
        return;
    }
    if (!manager.step_starter) return;

    const bool are_tasks = ranks_are_tasks(plan, allocation);
    plan.job.step = {.task_per_rank = are_tasks && !places_by_options(plan),
                     .clean_environment = options.clean_environment};
    // With other slots than the job's, a rank is of another size than a task.
    if (!are_tasks && (options.slots_per_host || options.placement.ranks_per_object)) return;
    for (HostPlan& host : plan.hosts) host.gpus = tasks_on(host, allocation).gpus;
}

} // namespace yasmin
