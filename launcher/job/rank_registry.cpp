#include "launcher/job/rank_registry.hpp"

#include "base/text.hpp"

namespace yasmin::job {

int RankRegistry::add_host(const std::string& name) {
    return host_by_name_[lowercase(name)] = status_.add_host(name);
}

std::optional<int> RankRegistry::find_host(const std::string& name) const {
    const auto found = host_by_name_.find(lowercase(name));
    return found == host_by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<int> RankRegistry::hosts_of(const Plan& plan) const {
    std::vector<int> hosts;
    hosts.reserve(plan.hosts.size());
    for (const HostPlan& host : plan.hosts) hosts.push_back(host_by_name_.at(lowercase(host.host.name)));
    return hosts;
}

int RankRegistry::add_world(const Plan& plan) {
    const std::vector<int> hosts = hosts_of(plan);
    mpi::RankId id{static_cast<int>(first_global_ranks_.size()), 0};
    first_global_ranks_.push_back(static_cast<int>(status_.ranks().size()));
    for (const int place : plan.host_of_each_rank()) {
        const int rank = status_.add_rank(id, hosts[place]);
        context_.console.add_rank(rank, status_.ranks()[rank].name(), status_.hosts()[hosts[place]],
                                  context_.spec.reads_stdin(rank));
        ++id.rank;
    }
    return id.world;
}

} // namespace yasmin::job
