#include "launcher/plan/planner.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "hostfiles/text_file.hpp"

namespace yasmin {
namespace {

/// What a host has been given so far.
struct Load {
    int ranks = 0;
    long cores = 0;
};

/// Every host of every list, once; the shared ones first.
class HostTable {
public:
    explicit HostTable(const HostList& shared) : loads(shared.size()), shared_(shared) {
        for (const Host& host : shared) hosts.push_back(&host);
    }

    int number_of(const Host& host) {
        if (const Host* shared = shared_.find(host.name)) return shared_.place_of(*shared);
        const auto [place, is_new] =
            others_.try_emplace(lowercase(host.name), static_cast<int>(hosts.size()));
        if (is_new) {
            hosts.push_back(&host);
            loads.emplace_back();
        }
        return place->second;
    }

    std::vector<const Host*> hosts;
    std::vector<Load> loads;

private:
    const HostList& shared_;
    std::unordered_map<std::string, int> others_;
};

/// Walks one list again and again. After lap L a host has L times its slots, up to its limit.
class Walk {
public:
    /// `width` is a rank's cores, if the job's programs differ in that, and otherwise 0.
    Walk(const HostList& hosts, HostTable& table, bool across_hosts, int width)
        : table_(table), across_hosts_(across_hosts), width_(width) {
        entries_.reserve(hosts.size());
        const auto add = [&](const Host& host, int filled) {
            entries_.push_back(
                {table.number_of(host), host.slots, filled, host.max_slots, width ? host.cores : 0});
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
            ++table_.loads[entry.host].ranks;
            table_.loads[entry.host].cores += std::min(width_, entry.cores);
            return entry.host;
        }
    }

    /// Narrower ranks may fit on a host that has been passed.
    void set_width(int width) {
        if (std::exchange(width_, width) <= width) return;
        round_.clear();
        place_ = lap_ = 0;
    }

private:
    struct Entry {
        int host, slots;
        int filled; ///< How many of the host's slots this entry and those before it stand for.
        int limit;
        int cores; ///< Unless 0, these count in place of the slots.
    };

    bool has_room(const Entry& entry, long lap) const {
        const Load& load = table_.loads[entry.host];
        if (entry.limit && load.ranks >= entry.limit) return false;
        if (entry.cores) return load.cores + std::min(width_, entry.cores) <= entry.cores * lap;
        return load.ranks < entry.slots * (lap - 1) + entry.filled;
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
    int width_;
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

long divided_up(long whole, long part) { return (whole + part - 1) / part; }

/// For a Walk.
int width_of(const Options& options, std::size_t program) {
    const int cores = options.cores_of(options.programs[program]);
    const auto differs = [&](const ProgramOptions& other) { return options.cores_of(other) != cores; };
    return std::ranges::any_of(options.programs, differs) ? cores : 0;
}

/// For ranks of that width, as a Walk counts.
long slots_of(const HostList& hosts, int width) {
    if (!width) return hosts.slots();
    long slots = 0;
    for (const Host& host : hosts) {
        const int fit = host.cores ? std::max(host.cores / width, 1) : host.slots;
        slots += host.max_slots ? std::min(fit, host.max_slots) : fit;
    }
    return slots;
}

/// The slots on the shared hosts that the other programs leave to this one.
long spare_slots(const Options& options, const AvailableHosts& available,
                 const std::vector<ProgramPlan>& programs, std::size_t wanting) {
    const HostList& shared = available.shared;
    const int width = width_of(options, wanting);
    const bool by_cores = width && std::any_of(shared.begin(), shared.end(), std::mem_fn(&Host::cores));
    long spare = available.default_ranks ? available.default_ranks : slots_of(shared, width);
    long picked = 0; // by programs whose own hosts are among the shared ones
    for (std::size_t i = 0; i < programs.size(); ++i) {
        long slots = programs[i].ranks;
        if (by_cores) {
            const int cores = options.cores_of(options.programs[i]);
            slots = cores > width ? slots * divided_up(cores, width) : divided_up(slots, width / cores);
        }
        const HostList* own = own_hosts(available, i);
        const auto is_shared = [&](const Host& host) { return shared.find(host.name); };
        if (!own) spare -= slots;
        if (own && std::all_of(own->begin(), own->end(), is_shared)) picked += slots;
    }
    return picked < spare ? spare - picked : spare;
}

/// A program without a count takes its own hosts' slots, or what the others leave of the shared ones or of
/// the rankfile.
std::vector<ProgramPlan> count_ranks(const Options& options, const AvailableHosts& available) {
    std::vector<ProgramPlan> programs;
    long unused_lines = available.rankfile ? std::ssize(available.rankfile->lines) : 0;
    for (std::size_t i = 0; i < options.programs.size(); ++i) {
        const ProgramOptions& given = options.programs[i];
        ProgramPlan& program =
            programs.emplace_back(ProgramPlan{given.argv, options.variables, given.directory});
        program.variables.insert(program.variables.end(), given.variables.begin(), given.variables.end());
        if (program.directory.empty()) program.directory = options.directory;
        if (given.cpus_per_rank != options.placement.cpus_per_rank)
            program.cpus_per_rank = given.cpus_per_rank;
        program.ranks = given.ranks;
        if (const HostList* own = own_hosts(available, i); own && !given.ranks && !available.rankfile)
            program.ranks = static_cast<int>(slots_of(*own, width_of(options, i)));
        unused_lines -= program.ranks;
    }
    long size = 0;
    bool rest_is_taken = false;
    for (std::size_t i = 0; i < programs.size(); ++i) {
        ProgramPlan& program = programs[i];
        long ranks = program.ranks;
        if (!ranks && !std::exchange(rest_is_taken, true))
            ranks = available.rankfile ? unused_lines : spare_slots(options, available, programs, i);
        if (ranks <= 0)
            fail("the other programs take every slot; give {} a count with -n", in_quotes(program.argv[0]));
        if (size + ranks > kMaxRanks) fail("more than {} ranks, which is the limit", kMaxRanks);
        program.first_rank = static_cast<int>(size);
        program.ranks = static_cast<int>(ranks);
        size += ranks;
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

/// The host table's number for each rank.
std::vector<int> walk_hosts(const Options& options, const JobPlan& job, const AvailableHosts& available,
                            HostTable& table) {
    Walk shared_walk(available.shared, table, job.placement.across_hosts, width_of(options, 0));
    std::vector<int> host_of_rank;
    host_of_rank.reserve(job.size);
    for (std::size_t i = 0; i < job.programs.size(); ++i) {
        const int width = width_of(options, i);
        std::optional<Walk> own_walk;
        if (const HostList* own = own_hosts(available, i))
            own_walk.emplace(*own, table, job.placement.across_hosts, width);
        Walk& walk = own_walk ? *own_walk : shared_walk;
        walk.set_width(width);
        const ProgramPlan& program = job.programs[i];
        for (int left = program.ranks; left > 0; --left) {
            const std::optional<int> host = walk.next();
            if (!host)
                refuse_size(options, available, program.first_rank + program.ranks, host_of_rank.size());
            host_of_rank.push_back(*host);
        }
        renumber(host_of_rank.begin() + program.first_rank, host_of_rank.end(), options.numbering);
    }
    return host_of_rank;
}

const Host& host_of(const RankfileLine& line, const Rankfile& file, const HostList& hosts) {
    if (line.relative && line.host >= std::ssize(hosts))
        fail("there is no +n{}: the job has {}, counted from +n0", line.host, counted(hosts.size(), "host"));
    const Host* host = line.relative ? &hosts[line.host] : hosts.match(file.hosts[line.host].name);
    if (!host) fail("{} is not among the job's hosts", file.hosts[line.host].name);
    return *host;
}

/// Likewise.
std::vector<int> follow_rankfile(const JobPlan& job, const AvailableHosts& available, HostTable& table) {
    const Rankfile& file = *available.rankfile;
    if (job.size > std::ssize(file.lines))
        fail("{}: the job has {} ranks, but there is no line for rank {}", file.origin, job.size,
             file.lines.size());
    std::vector<int> host_of_rank;
    for (const RankfileLine& line : std::span(file.lines).first(job.size)) {
        const HostList* own = own_hosts(available, job.program_of(line.rank));
        at_line(file.origin, line.number, [&] {
            const Host& host = host_of(line, file, own ? *own : available.shared);
            const int number = host_of_rank.emplace_back(table.number_of(host));
            if (++table.loads[number].ranks > host.max_slots && host.max_slots) {
                fail("{} takes at most {}{}", host.name, counted(host.max_slots, "rank"),
                     available.limited_by_allocation ? " in this allocation; use --oversubscribe" : "");
            }
        });
    }
    return host_of_rank;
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
    const std::vector<int> host_of_rank = available.rankfile ? follow_rankfile(job, available, table)
                                                             : walk_hosts(options, job, available, table);

    plan.hosts.reserve(std::min<std::size_t>(table.hosts.size(), job.size));
    std::vector<int> index_in_plan(table.hosts.size(), -1);
    for (int rank = 0; rank < job.size; ++rank) {
        const int host = host_of_rank[rank];
        if (index_in_plan[host] < 0) {
            index_in_plan[host] = static_cast<int>(plan.hosts.size());
            plan.hosts.push_back({*table.hosts[host], index_in_plan[host]});
            plan.hosts.back().ranks.reserve(table.loads[host].ranks);
        }
        HostPlan& share = plan.hosts[index_in_plan[host]];
        share.ranks.push_back(rank);
        if (!available.rankfile) continue;
        const RankfileLine& line = available.rankfile->lines[rank];
        share.rankfile = available.rankfile->origin;
        share.slots.push_back({line.slots, line.number});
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
