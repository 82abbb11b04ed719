#include "launcher/mpi/spawn_planner.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "hostfiles/hostfile.hpp"

namespace yasmin::mpi {
namespace {

ProgramPlan inherit(const ProgramPlan& parent, const SpawnedProgram& child, int first_rank) {
    ProgramPlan program{child.argv, parent.variables, child.directory, first_rank, child.count};
    program.variables.insert(program.variables.end(), child.environment.begin(), child.environment.end());
    if (!child.directory.starts_with('/') && !parent.directory.empty()) {
        program.directory = parent.directory + '/' + child.directory;
    }
    return program;
}

} // namespace

SpawnPlanner::SpawnPlanner(const Plan& first) : worlds_{{first.job, first.host_of_each_rank()}} {
    for (const HostPlan& host : first.hosts) {
        hosts_.add(host.host);
        running_.push_back(static_cast<int>(host.ranks.size()));
    }
    for (const Host& host : first.idle_hosts) hosts_.add(host);
    running_.resize(hosts_.size());
}

Plan SpawnPlanner::plan(RankId parent, const std::vector<SpawnedProgram>& programs) {
    worlds_.push_back({worlds_.at(parent.world).job});
    try {
        return fill(worlds_.back(), parent, programs);
    } catch (const Error&) {
        withdraw();
        throw;
    }
}

void SpawnPlanner::withdraw() {
    for (const int host : worlds_.back().host_of_rank) --running_[host];
    worlds_.pop_back();
}

Plan SpawnPlanner::fill(World& world, RankId parent, const std::vector<SpawnedProgram>& programs) {
    const JobPlan& origin = worlds_[parent.world].job;
    const int parents_host = worlds_[parent.world].host_of_rank.at(parent.rank);
    world.job.programs.clear();
    world.job.placement = {}; // the job's own would put the newcomers on CPUs that are taken
    world.job.torch_environment = false;

    Plan plan;
    std::map<int, int> place_of_host;
    for (const SpawnedProgram& program : programs) {
        const int first_rank = static_cast<int>(world.host_of_rank.size());
        if (program.count > kMaxRanks - first_rank) fail("a world can have at most {} ranks", kMaxRanks);
        world.job.programs.push_back(
            inherit(origin.programs[origin.program_of(parent.rank)], program, first_rank));
        const std::vector<int> hosts = candidates(program.hosts, parents_host);
        std::size_t cursor = 0;
        for (int rank = first_rank; rank < first_rank + program.count; ++rank) {
            const int host = world.host_of_rank.emplace_back(take_slot(hosts, cursor));
            const auto [place, is_new] = place_of_host.emplace(host, plan.hosts.size());
            if (is_new) plan.hosts.push_back({hosts_[host], place->second});
            plan.hosts[place->second].ranks.push_back(rank);
        }
    }
    world.job.size = static_cast<int>(world.host_of_rank.size());
    plan.job = world.job;
    return plan;
}

void SpawnPlanner::rank_exited(RankId rank) { --running_[worlds_.at(rank.world).host_of_rank.at(rank.rank)]; }

std::vector<int> SpawnPlanner::candidates(const std::string& names, int parents_host) const {
    std::vector<int> places(names.empty() ? hosts_.size() : 0);
    std::iota(places.begin(), places.end(), 0);
    if (names.empty()) return places;
    for (const Host& wanted : parse_host_list(names)) {
        const Host* host = hosts_.match(wanted.name);
        if (!host && wanted.name != "localhost")
            fail("{} is not one of the job's hosts", in_quotes(wanted.name));
        places.push_back(host ? static_cast<int>(host - &hosts_[0]) : parents_host);
    }
    return places;
}

/// The candidates before `cursor` are known to be full.
int SpawnPlanner::take_slot(const std::vector<int>& candidates, std::size_t& cursor) {
    const auto crowding = [this](int host) {
        const bool at_limit = hosts_[host].max_slots && running_[host] >= hosts_[host].max_slots;
        return std::pair(at_limit, 1.0 * running_[host] / std::max(hosts_[host].slots, 1));
    };
    while (cursor < candidates.size() && running_[candidates[cursor]] >= hosts_[candidates[cursor]].slots)
        ++cursor;
    const int host = cursor < candidates.size()
                         ? candidates[cursor]
                         : *std::min_element(candidates.begin(), candidates.end(),
                                             [&](int a, int b) { return crowding(a) < crowding(b); });
    if (crowding(host).first) fail("every host has reached its max_slots");
    ++running_[host];
    return host;
}

} // namespace yasmin::mpi
