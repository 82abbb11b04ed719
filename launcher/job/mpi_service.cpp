#include "launcher/job/mpi_service.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace yasmin::job {

using namespace protocol;

namespace {

mpi::Layout layout_of(const Plan& plan) {
    mpi::Layout layout{plan.host_of_each_rank()};
    for (const ProgramPlan& program : plan.job.programs) layout.program_sizes.push_back(program.ranks);
    return layout;
}

mpi::JobFacts make_facts(const AttemptContext& context) {
    const Plan& plan = context.plan;
    mpi::JobFacts facts{.slots = plan.job.universe, .keep_going = context.options.keep_going};
    for (const HostPlan& host : plan.hosts) facts.host_names.push_back(host.host.name);
    facts.layout = layout_of(plan);
    return facts;
}

} // namespace

MpiService::MpiService(const AttemptContext& context, JobStatus& status, RankRegistry& registry,
                       AgentTree& tree)
    : console_(context.console),
      status_(status),
      registry_(registry),
      tree_(tree),
      coordinator_(make_facts(context), callbacks()),
      planner_(context.plan) {}

mpi::JobCallbacks MpiService::callbacks() {
    mpi::JobCallbacks job;
    job.send = [this](int host, std::string bytes) { tree_.send(Service{host, std::move(bytes)}); };
    job.broadcast = [this](std::string bytes) { tree_.send(Service{kEveryHost, std::move(bytes)}); };
    job.end_job = [this](mpi::RankId rank, int status, const std::string& what) {
        status_.rank_failed(registry_.global_rank(rank), status, what);
    };
    job.plan_world = [this](mpi::RankId parent, const auto& programs) {
        return plan_world(parent, programs);
    };
    job.start_world = [this] { return start_world(); };
    job.drop_world = [this] { planner_.withdraw(); };
    job.tell = [this](mpi::RankId rank, const std::string& what) {
        if (!status_.ending()) console_.say(status_.who(registry_.global_rank(rank)) + " " + what);
    };
    return job;
}

void MpiService::ranks_exited(const Exits& exits) {
    // All their slots first: the coordinator may go on to plan a spawn.
    for (const Exit& exit : exits.ranks) planner_.rank_exited(status_.ranks()[exit.global_rank].id);
    for (const Exit& exit : exits.ranks) {
        if (!status_.ending()) coordinator_.rank_exited(status_.ranks()[exit.global_rank].id);
    }
}

void MpiService::host_unreachable(int host, const std::string& reason) {
    lost_hosts_.insert(host);
    coordinator_.host_lost(host, "it cannot be reached: " + reason);
}

void MpiService::hosts_lost(const std::vector<int>& hosts) {
    lost_hosts_.insert(hosts.begin(), hosts.end());
    for (const int host : hosts) coordinator_.host_lost(host, "it is lost");
    for (const RankRecord& rank : status_.ranks()) {
        const bool here = rank.lost && std::count(hosts.begin(), hosts.end(), rank.host);
        if (here && !status_.ending()) coordinator_.rank_exited(rank.id);
    }
}

/// Hosts are matched by name, and those that are new to the job are logged in to.
std::vector<mpi::HostShare> MpiService::plan_world(mpi::RankId parent,
                                                   const std::vector<mpi::SpawnedProgram>& programs) {
    if (status_.ending()) fail("the job is ending");
    next_world_ = planner_.plan(parent, programs);
    for (const HostPlan& host : next_world_.hosts) {
        const std::optional<int> index = registry_.find_host(host.host.name);
        if (!index || !lost_hosts_.contains(*index)) continue;
        planner_.withdraw();
        fail("{} is lost", host.host.name);
    }
    std::vector<mpi::HostShare> shares;
    std::vector<Member> added;
    for (const HostPlan& host : next_world_.hosts) {
        const std::optional<int> known = registry_.find_host(host.host.name);
        const int index = known ? *known : registry_.add_host(host.host.name);
        if (!known) added.push_back(tree_.member_for(index, {host.host}));
        shares.push_back({index, host.host.name, encode(next_world_.job), encode(host)});
    }
    tree_.branch().add_directly(std::move(added));
    return shares;
}

mpi::Started MpiService::start_world() {
    if (status_.ending()) fail("the job is ending");
    const int world = registry_.add_world(next_world_);
    const std::vector<int> hosts = registry_.hosts_of(next_world_);
    const std::string job_plan = encode(next_world_.job);
    for (std::size_t place = 0; place < hosts.size(); ++place) {
        tree_.send(Spawn{hosts[place], world, registry_.global_rank({world, 0}), job_plan,
                         encode(next_world_.hosts[place])});
    }
    mpi::Layout layout = layout_of(next_world_);
    for (int& host : layout.host_of_rank) host = hosts[host];
    return {std::move(layout), status_.hosts()};
}

} // namespace yasmin::job
