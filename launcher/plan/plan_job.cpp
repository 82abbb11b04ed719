// The planner's input from outside: the caller's environment, directory and allocation.

#include <unistd.h>

#include <random>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/plan/aliases.hpp"
#include "launcher/plan/allocation_plan.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/host_choice.hpp"
#include "launcher/plan/survey.hpp"

namespace yasmin {
namespace {

/// Gives all ranks the caller's value, or else this one; -x and a hostfile still override it.
/// Returns whether the user has set it nowhere.
bool set_by_default(Plan& plan, const Options& options, const std::string& name, std::string_view value) {
    const std::string_view of_caller = options.clean_environment ? "" : variable(name);
    const std::string assignment = fmt::format("{}={}", name, of_caller.empty() ? value : of_caller);
    bool is_set = !of_caller.empty();
    plan.job.environment.push_back(assignment);
    for (ProgramPlan& program : plan.job.programs) {
        is_set |= value_in(program.variables, name).has_value();
        if (program.clean_environment) program.variables.insert(program.variables.begin(), assignment);
    }
    for (const HostPlan& host : plan.hosts) is_set |= value_in(host.host.environment, name).has_value();
    return !is_set;
}

/// Where rank 0 will listen.
void add_torch_rendezvous(Plan& plan, const Options& options) {
    const std::string& first = plan.hosts[0].host.name;
    const std::string name = first == "localhost" && plan.hosts.size() > 1 ? own_host_name() : first;
    if (set_by_default(plan, options, "MASTER_ADDR", name)) plan.job.rendezvous_host = name;
    std::random_device entropy;
    constexpr int kFirstPort = 20000, kPorts = 10000; // below those that the kernel hands out
    set_by_default(plan, options, "MASTER_PORT", std::to_string(kFirstPort + entropy() % kPorts));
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

void add_callers_context(Plan& plan, const Options& options, const Manager* manager) {
    JobPlan& job = plan.job;
    job.directory = current_directory();
    if (!options.clean_environment)
        job.environment = variables_to_pass_on(current_environment(), manager != nullptr);
    if (job.step) job.environment = variables_beside_step(job, std::move(job.environment));
    if (options.torch_environment) add_torch_rendezvous(plan, options);
    if (job.placement.gpus_per_rank) choose_gpus(job, manager);
}

/// Outside an allocation, where each name is taken for a host until the hosts say otherwise.
Plan plan_by_names(const Options& options, AvailableHosts available) {
    Plan plan = make_plan(options, available);
    add_callers_context(plan, options, nullptr);
    plan.with_aliases = [&options, hosts = std::move(available)](const Plan& first,
                                                                 const std::vector<Alias>& aliases) {
        return plan_by_names(options, merge_aliases(options, hosts, first, aliases));
    };
    return plan;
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
    AvailableHosts available = choose_hosts(options, context);
    if (!manager) return plan_by_names(options, std::move(available));

    Plan plan = make_plan(options, available);
    fit_to_allocation(plan, options, *manager, *context.allocation, *names);
    add_callers_context(plan, options, manager);
    return plan;
}

} // namespace yasmin
