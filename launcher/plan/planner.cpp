#include "launcher/plan/planner.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// Every host of every list, once; the shared ones first.
class Roster {
public:
    explicit Roster(const HostList& shared) : ranks(shared.size()), shared_(shared) {
        for (const Host& host : shared) hosts.push_back(&host);
    }

    int number_of(const Host& host) {
        if (const Host* shared = shared_.find(host.name)) return static_cast<int>(shared - &shared_[0]);
        const auto [place, is_new] =
            others_.try_emplace(lowercase(host.name), static_cast<int>(hosts.size()));
        if (is_new) {
            hosts.push_back(&host);
            ranks.push_back(0);
        }
        return place->second;
    }

    std::vector<const Host*> hosts;
    std::vector<int> ranks; ///< How many each has so far.

private:
    const HostList& shared_;
    std::unordered_map<std::string, int> others_;
};

/// Walks one list again and again. On lap L a host has room for L times its slots, up to its limit.
class Walk {
public:
    Walk(const HostList& hosts, Roster& roster, bool across_hosts)
        : roster_(roster), across_hosts_(across_hosts) {
        stops_.reserve(hosts.size());
        for (const Host& host : hosts) stops_.push_back({roster.number_of(host), host.slots, host.max_slots});
    }

    /// The roster's number of the next rank's host, or nothing once all are at their limits.
    std::optional<int> next() {
        for (;; ++place_) {
            if (place_ == round_.size() && !start_round()) return std::nullopt;
            const Stop& stop = round_[place_];
            if (!has_room(stop, lap_)) continue;
            place_ += across_hosts_;
            ++roster_.ranks[stop.host];
            return stop.host;
        }
    }

private:
    struct Stop {
        int host, slots, limit;
    };

    bool has_room(const Stop& stop, long lap) const {
        const int ranks = roster_.ranks[stop.host];
        return ranks < stop.slots * lap && (!stop.limit || ranks < stop.limit);
    }

    /// Drops the hosts that are full, so that the walk costs no more than the ranks that it places.
    bool start_round() {
        place_ = 0;
        std::erase_if(round_, [this](const Stop& stop) { return !has_room(stop, lap_); });
        if (!round_.empty()) return true;
        std::erase_if(stops_, [this](const Stop& stop) { return !has_room(stop, kMostRanks + 1L); });
        round_ = stops_;
        ++lap_;
        return !round_.empty();
    }

    Roster& roster_;
    bool across_hosts_;
    std::vector<Stop> stops_, round_;
    std::size_t place_ = 0;
    long lap_ = 0;
};

/// Reorders the hosts of one program's ranks.
void renumber(std::vector<int>::iterator first, std::vector<int>::iterator last, Numbering numbering) {
    if (numbering == Numbering::kAsMapped) return;
    std::unordered_map<int, std::pair<int, int>> seen; // by host: its place among the hosts, its ranks so far
    std::vector<std::tuple<int, int, int>> order;
    for (auto host = first; host != last; ++host) {
        auto& [place, ranks] = seen.try_emplace(*host, static_cast<int>(seen.size()), 0).first->second;
        order.emplace_back(numbering == Numbering::kAcrossHosts ? ranks++ : 0, place, *host);
    }
    std::sort(order.begin(), order.end());
    std::transform(order.begin(), order.end(), first, [](const auto& entry) { return std::get<2>(entry); });
}

const HostList* own_hosts(const HostOffer& offer, std::size_t program) {
    return program < offer.own.size() && offer.own[program] ? &*offer.own[program] : nullptr;
}

/// A program without a count takes its own hosts' slots, or what the others leave of the shared ones.
std::vector<ProgramPlan> count_ranks(const Options& options, const HostOffer& offer) {
    std::vector<ProgramPlan> programs;
    long spare = offer.default_ranks ? offer.default_ranks : offer.shared.slots();
    long picked = 0; // by programs whose own hosts are among the shared ones
    for (std::size_t i = 0; i < options.programs.size(); ++i) {
        const ProgramOptions& given = options.programs[i];
        const HostList* own = own_hosts(offer, i);
        ProgramPlan& program =
            programs.emplace_back(ProgramPlan{given.argv, options.variables, given.directory});
        program.variables.insert(program.variables.end(), given.variables.begin(), given.variables.end());
        if (program.directory.empty()) program.directory = options.directory;
        program.ranks = given.ranks || !own ? given.ranks : own->slots();
        const auto is_shared = [&](const Host& host) { return offer.shared.find(host.name); };
        if (!own) spare -= program.ranks;
        if (own && std::all_of(own->begin(), own->end(), is_shared)) picked += program.ranks;
    }
    if (picked < spare) spare -= picked;
    long size = 0;
    for (ProgramPlan& program : programs) {
        if (!program.ranks) {
            if (spare <= 0)
                fail("the other programs take every slot; give {} a count with -n",
                     in_quotes(program.argv[0]));
            program.ranks = static_cast<int>(std::exchange(spare, 0));
        }
        program.first_rank = static_cast<int>(size);
        size += program.ranks;
        if (size > kMostRanks) fail("more than {} ranks, which is the limit", kMostRanks);
    }
    return programs;
}

[[noreturn]] void refuse_size(const Options& options, const HostOffer& offer, long wanted,
                              std::size_t placed) {
    if (options.forbid_oversubscribe)
        fail("{} ranks do not fit in {} slots, and oversubscribing is forbidden", wanted, placed);
    if (offer.limited_by_allocation) {
        fail(
            "{} ranks do not fit in the {} slots that the allocation has for them; use fewer, or "
            "--oversubscribe",
            wanted, placed);
    }
    fail("{} ranks do not fit: max_slots allows {}", wanted, placed);
}

} // namespace

Plan make_plan(const Options& options, const HostOffer& offer) {
    Plan plan{.job = {.programs = count_ranks(options, offer),
                      .placement = options.placement,
                      .torch_environment = options.torch_environment},
              .via = options.via};
    JobPlan& job = plan.job;
    job.size = job.programs.back().first_rank + job.programs.back().ranks;
    if (options.stdin_rank >= job.size)
        fail("--stdin: the job has no rank {}; its last is {}", options.stdin_rank, job.size - 1);

    Roster roster(offer.shared);
    Walk shared_walk(offer.shared, roster, job.placement.across_hosts);
    std::vector<int> host_of_rank;
    host_of_rank.reserve(job.size);
    for (std::size_t i = 0; i < job.programs.size(); ++i) {
        std::optional<Walk> own_walk;
        if (const HostList* own = own_hosts(offer, i))
            own_walk.emplace(*own, roster, job.placement.across_hosts);
        const ProgramPlan& program = job.programs[i];
        for (int left = program.ranks; left > 0; --left) {
            const std::optional<int> host = (own_walk ? *own_walk : shared_walk).next();
            if (!host) refuse_size(options, offer, program.first_rank + program.ranks, host_of_rank.size());
            host_of_rank.push_back(*host);
        }
        renumber(host_of_rank.begin() + program.first_rank, host_of_rank.end(), options.numbering);
    }

    plan.hosts.reserve(std::min<std::size_t>(roster.hosts.size(), job.size));
    std::vector<int> index_in_plan(roster.hosts.size(), -1);
    for (int rank = 0; rank < job.size; ++rank) {
        const int host = host_of_rank[rank];
        if (index_in_plan[host] < 0) {
            index_in_plan[host] = static_cast<int>(plan.hosts.size());
            plan.hosts.push_back({*roster.hosts[host], index_in_plan[host]});
            plan.hosts.back().ranks.reserve(roster.ranks[host]);
        }
        plan.hosts[index_in_plan[host]].ranks.push_back(rank);
    }
    long slots = 0;
    for (std::size_t host = 0; host < roster.hosts.size(); ++host) {
        slots += roster.hosts[host]->slots;
        if (index_in_plan[host] < 0) plan.idle_hosts.push_back(*roster.hosts[host]);
    }
    job.universe = static_cast<int>(std::clamp<long>(slots, job.size, kMostRanks));
    return plan;
}

} // namespace yasmin
