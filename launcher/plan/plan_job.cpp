// The planner's input from outside: the caller's environment, directory and allocation.

#include <unistd.h>

#include <random>

#include "base/error.hpp"
#include "base/process.hpp"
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

} // namespace

Plan plan_job(const Options& options, const std::function<HostList()>& booted_hosts) {
    const Manager* manager = current_manager();
    const Manager* starter = find_manager(options.via);
    if (starter && starter != manager)
        fail("--via {0} works only inside an allocation of {0}'s", options.via);

    const HostContext context{.this_host = own_host_name(),
                              .allocation = manager ? std::optional(manager->allocation()) : std::nullopt,
                              .booted_hosts = booted_hosts,
                              .count_objects = [&](const std::vector<Host>& hosts, Level level) {
                                  return survey_hosts(options, hosts, level);
                              }};
    Plan plan = make_plan(options, choose_hosts(options, context));

    JobPlan& job = plan.job;
    job.directory = current_directory();
    if (manager) job.manager = manager->name;
    if (manager && plan.via.empty() && manager->has_starter()) plan.via = manager->name;
    if (!options.clean_environment)
        job.environment = variables_to_pass_on(current_environment(), manager != nullptr);
    if (options.torch_environment) add_torch_rendezvous(plan, context.this_host);
    if (job.placement.gpus_per_rank) job.placement.visible_gpus = chosen_gpus(job);
    return plan;
}

} // namespace yasmin
