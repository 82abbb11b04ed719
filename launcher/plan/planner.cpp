#include "launcher/plan/planner.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "hostfiles/text_file.hpp"
#include "launcher/plan/host_walk.hpp"
#include "launcher/plan/rank_counts.hpp"

namespace yasmin {
namespace {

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
    HostWalk shared_walk(available.shared, table, job.placement.across_hosts, width_of(options, 0));
    std::vector<int> host_of_rank;
    host_of_rank.reserve(job.size);
    for (std::size_t i = 0; i < job.programs.size(); ++i) {
        const int width = width_of(options, i);
        std::optional<HostWalk> own_walk;
        if (const HostList* own = available.own_hosts(i))
            own_walk.emplace(*own, table, job.placement.across_hosts, width);
        HostWalk& walk = own_walk ? *own_walk : shared_walk;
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
        const HostList* own = available.own_hosts(job.program_of(line.rank));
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
