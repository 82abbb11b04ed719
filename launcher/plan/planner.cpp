#include "launcher/plan/planner.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// Every host of every list, once; the shared ones first.
class HostTable {
public:
    explicit HostTable(const HostList& shared) : ranks(shared.size()), shared_(shared) {
        for (const Host& host : shared) hosts.push_back(&host);
    }

    int number_of(const Host& host) {
        if (const Host* shared = shared_.find(host.name)) return shared_.place_of(*shared);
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

/// Walks one list again and again. After lap L a host has L times its slots, up to its limit.
class Walk {
public:
    Walk(const HostList& hosts, HostTable& table, bool across_hosts)
        : table_(table), across_hosts_(across_hosts) {
        entries_.reserve(hosts.size());
        const auto add = [&](const Host& host, int filled) {
            entries_.push_back({table.number_of(host), host.slots, filled, host.max_slots});
        };
        // The slots may have changed since a host was mentioned: its last mention gets what is left.
        std::vector<int> filled(hosts.size());
        std::vector<const Mention*> last(hosts.size());
        for (const Mention& mention : hosts.mentions()) last[mention.host] = &mention;
        for (const Mention& mention : hosts.mentions()) {
            const Host& host = hosts[mention.host];
            filled[mention.host] = std::min(filled[mention.host] + mention.slots, host.slots);
            add(host, last[mention.host] == &mention ? host.slots : filled[mention.host]);
        }
        for (const Host& host : hosts) {
            if (!last[hosts.place_of(host)]) add(host, host.slots);
        }
    }

    /// The host table's number of the next rank's host, or nothing once all are at their limits.
    std::optional<int> next() {
        for (;; ++place_) {
            if (place_ == round_.size() && !start_round()) return std::nullopt;
            const Entry& entry = round_[place_];
            if (!has_room(entry, lap_)) continue;
            place_ += across_hosts_;
            ++table_.ranks[entry.host];
            return entry.host;
        }
    }

private:
    struct Entry {
        int host, slots;
        int filled; ///< How many of the host's slots this entry and those before it stand for.
        int limit;
    };

    bool has_room(const Entry& entry, long lap) const {
        const int ranks = table_.ranks[entry.host];
        return ranks < entry.slots * (lap - 1) + entry.filled && (!entry.limit || ranks < entry.limit);
    }

    /// Drops the hosts that are full, so that the walk costs no more than the ranks that it places.
    bool start_round() {
        place_ = 0;
        std::erase_if(round_, [this](const Entry& entry) { return !has_room(entry, lap_); });
        if (!round_.empty()) return true;
        std::erase_if(entries_, [this](const Entry& entry) { return !has_room(entry, kMaxRanks + 1L); });
        round_ = entries_;
        ++lap_;
        return !round_.empty();
    }

    HostTable& table_;
    bool across_hosts_;
    std::vector<Entry> entries_, round_;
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

const HostList* own_hosts(const AvailableHosts& available, std::size_t program) {
    return program < available.own.size() && available.own[program] ? &*available.own[program] : nullptr;
}

/// A program without a count takes its own hosts' slots, or what the others leave of the shared ones.
std::vector<ProgramPlan> count_ranks(const Options& options, const AvailableHosts& available) {
    std::vector<ProgramPlan> programs;
    long spare = available.default_ranks ? available.default_ranks : available.shared.slots();
    long picked = 0; // by programs whose own hosts are among the shared ones
    for (std::size_t i = 0; i < options.programs.size(); ++i) {
        const ProgramOptions& given = options.programs[i];
        const HostList* own = own_hosts(available, i);
        ProgramPlan& program =
            programs.emplace_back(ProgramPlan{given.argv, options.variables, given.directory});
        program.variables.insert(program.variables.end(), given.variables.begin(), given.variables.end());
        if (program.directory.empty()) program.directory = options.directory;
        program.ranks = given.ranks || !own ? given.ranks : own->slots();
        const auto is_shared = [&](const Host& host) { return available.shared.find(host.name); };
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
        if (size > kMaxRanks) fail("more than {} ranks, which is the limit", kMaxRanks);
    }
    return programs;
}

[[noreturn]] void refuse_size(const Options& options, const AvailableHosts& available, long wanted,
                              std::size_t placed) {
    if (options.forbid_oversubscribe)
        fail("{} ranks do not fit in {} slots, and oversubscribing is forbidden", wanted, placed);
    if (available.limited_by_allocation) {
        fail(
            "{} ranks do not fit in the {} slots that the allocation has for them; use fewer, or "
            "--oversubscribe",
            wanted, placed);
    }
    fail("{} ranks do not fit: max_slots allows {}", wanted, placed);
}

} // namespace

Plan make_plan(const Options& options, const AvailableHosts& available) {
    Plan plan{.job = {.programs = count_ranks(options, available),
                      .placement = options.placement,
                      .torch_environment = options.torch_environment},
              .via = options.via};
    JobPlan& job = plan.job;
    job.size = job.programs.back().first_rank + job.programs.back().ranks;
    if (options.stdin_rank >= job.size)
        fail("--stdin: the job has no rank {}; its last is {}", options.stdin_rank, job.size - 1);

    HostTable table(available.shared);
    Walk shared_walk(available.shared, table, job.placement.across_hosts);
    std::vector<int> host_of_rank;
    host_of_rank.reserve(job.size);
    for (std::size_t i = 0; i < job.programs.size(); ++i) {
        std::optional<Walk> own_walk;
        if (const HostList* own = own_hosts(available, i))
            own_walk.emplace(*own, table, job.placement.across_hosts);
        const ProgramPlan& program = job.programs[i];
        for (int left = program.ranks; left > 0; --left) {
            const std::optional<int> host = (own_walk ? *own_walk : shared_walk).next();
            if (!host)
                refuse_size(options, available, program.first_rank + program.ranks, host_of_rank.size());
            host_of_rank.push_back(*host);
        }
        renumber(host_of_rank.begin() + program.first_rank, host_of_rank.end(), options.numbering);
    }

    plan.hosts.reserve(std::min<std::size_t>(table.hosts.size(), job.size));
    std::vector<int> index_in_plan(table.hosts.size(), -1);
    for (int rank = 0; rank < job.size; ++rank) {
        const int host = host_of_rank[rank];
        if (index_in_plan[host] < 0) {
            index_in_plan[host] = static_cast<int>(plan.hosts.size());
            plan.hosts.push_back({*table.hosts[host], index_in_plan[host]});
            plan.hosts.back().ranks.reserve(table.ranks[host]);
        }
        plan.hosts[index_in_plan[host]].ranks.push_back(rank);
    }
    long slots = 0;
    for (std::size_t host = 0; host < table.hosts.size(); ++host) {
        slots += table.hosts[host]->slots;
        if (index_in_plan[host] < 0) plan.idle_hosts.push_back(*table.hosts[host]);
    }
    job.universe = static_cast<int>(std::clamp<long>(slots, job.size, kMaxRanks));
    return plan;
}

} // namespace yasmin
