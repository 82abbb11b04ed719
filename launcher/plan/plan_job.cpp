// The planner's input from outside: the caller's environment, directory and allocation.

#include <unistd.h>

#include <random>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/plan/allocation_plan.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/host_choice.hpp"
#include "launcher/plan/survey.hpp"

namespace yasmin {
namespace {

/// Where rank 0 will listen, unless the user has said.
void add_torch_rendezvous(Plan& plan, const std::string& this_host) {
    const auto add = [&](std::string_view name, const std::string& value) {
        if (!value_in(plan.job.environment, name))
            plan.job.environment.push_back(fmt::format("{}={}", name, value));
    };
    const std::string& first = plan.hosts[0].host.name;
    add("MASTER_ADDR", first == "localhost" && plan.hosts.size() > 1 ? this_host : first);
    std::random_device entropy;
    constexpr int kFirstPort = 20000, kPorts = 10000; // below those that the kernel hands out
    add("MASTER_PORT", std::to_string(kFirstPort + entropy() % kPorts));
}

std::string chosen_gpus(const JobPlan& job) {
    for (const auto* variables : {&job.programs[0].variables, &job.environment}) {
        for (const char* name : kGpuVariables) {
            if (const auto value = value_in(*variables, name))
                return value->empty() ? "-1" : std::string(*value);
        }
    }
    return {};
}

/// In an allocation the caller's list is as a rule the manager's, and then says nothing of other hosts.
std::string gpus_chosen_in_allocation(const Manager& manager) {
    for (const char* name : kGpuVariables) {
        const std::string_view list = variable(name);
        const bool names_none = list.empty() || list.starts_with('-') || list == "NoDevFiles";
        if (!names_none && manager.has_set_gpus && !manager.has_set_gpus(list)) return std::string(list);
    }
    return {};
}

void choose_gpus(JobPlan& job, const Manager* manager) {
    Placement& placement = job.placement;
    placement.visible_gpus = chosen_gpus(job);
    if (!manager || !placement.visible_gpus.empty()) return;
    placement.visible_gpus = gpus_chosen_in_allocation(*manager);
    placement.only_granted_gpus = true;
}

} // namespace

Plan plan_job(const Options& options, const std::function<HostList()>& booted_hosts) {
    const Manager* manager = current_manager();
    const Manager* starter = find_manager(options.via);
    if (starter && starter != manager)
        fail("--via {0} works only inside an allocation of {0}'s", options.via);

    std::optional<ManagerNames> names;
    const HostContext context{
        .this_host = own_host_name(),
        .allocation = manager ? std::optional(manager->allocation()) : std::nullopt,
        .managers_name = [&](const std::string& name) { return names->managers_name(name); },
        .booted_hosts = booted_hosts,
        .count_objects = [&](const std::vector<Host>& hosts,
                             Level level) { return survey_hosts(options, hosts, level); }};
    if (manager) names.emplace(*manager, *context.allocation, context.this_host);
    Plan plan = make_plan(options, choose_hosts(options, context));

    JobPlan& job = plan.job;
    job.directory = current_directory();
    if (manager) fit_to_allocation(plan, options, *manager, *context.allocation, *names);
    if (!options.clean_environment)
        job.environment = variables_to_pass_on(current_environment(), manager != nullptr);
    if (job.step) job.environment = variables_beside_step(job, std::move(job.environment));
    if (options.torch_environment) add_torch_rendezvous(plan, context.this_host);
    if (job.placement.gpus_per_rank) choose_gpus(job, manager);
    return plan;
}

} // namespace yasmin
