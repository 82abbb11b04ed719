// Findings about ranks that wait for each other.
#include <fmt/core.h>

#include <algorithm>

#include "profiler/analysis/formatting.hpp"
#include "profiler/analysis/rules.hpp"
#include "runtime/ipc/control_block.hpp"

namespace yasmin::profile {
namespace {

// When no rank is late more than the others, waits must be this long to be more than the call's own cost,
// and take this share of the time.
constexpr double kLongWait = 1e-3, kMinShareIfAlternating = 0.25;

using Lock = std::pair<SegmentId, std::uint64_t>;
/// A line, and the group that it calls on.
using CollectiveSite = std::pair<SiteId, std::uint64_t>;

void add_locks(const Profile& profile, const std::set<Lock>& locks, const std::map<SiteId, Cost>& sites,
               Findings& findings) {
    Finding finding{Finding::Kind::contended_lock};
    std::map<std::pair<SiteId, Activity>, Cost> lines;
    Cost all;
    for (const auto& [site, cost] : sites) all += lines[{site, Activity::lock}] = cost;
    finding.seconds = all.seconds;
    finding.lines = costliest_first(lines);
    for (const auto& [key, cost] : profile.lines) {
        if (key.activity == Activity::lock && sites.contains(key.site)) finding.ranks.insert(key.rank);
    }
    if (!findings.is_significant(finding)) return;
    const auto [segment, offset] = *locks.begin();
    const std::string which =
        locks.size() > 1 ? format_count(static_cast<double>(locks.size()), "lock")
        : profile.segments.contains(segment)
            ? fmt::format("the lock at byte {} of {}", offset, format_segment(profile, segment))
            : "one lock";
    finding.text = fmt::format("There were about {} for {}, of {} on average.",
                               format_count(all.count, "wait"), which, format_time(all.seconds / all.count));
    finding.cure = locks.size() > 1
                       ? "Take these locks less often: do more under each, and let a lock and its data stay "
                         "with the ranks of one host."
                       : "Move work out from under the lock, take it less often, or split its data among "
                         "several locks. A sum needs no "
                         "lock (sci_reduce), and data that is mostly read can have a sci_rwlock_t.";
    findings.add(std::move(finding));
}

/// Faults count double: the kernel's part in one is not timed, and is about as long.
double waiting_elsewhere(const Profile& profile, Rank rank) {
    const RankRecord& record = profile.ranks.at(rank);
    return waiting_of(record) - record.total(Activity::collective).seconds +
           record.total(Activity::read_fault).seconds + record.total(Activity::write_fault).seconds;
}

void add_imbalance(const Profile& profile, SiteId site, const std::map<Rank, Cost>& waits,
                   Findings& findings) {
    const auto [latest, earliest] = std::minmax_element(
        waits.begin(), waits.end(),
        [](const auto& one, const auto& other) { return one.second.seconds < other.second.seconds; });
    const double least = latest->second.seconds, spread = earliest->second.seconds - least;
    Finding finding{Finding::Kind::imbalance};
    std::set<Rank> late;
    Cost all;
    double elsewhere = 0;
    for (const auto& [rank, cost] : waits) {
        all += cost;
        elsewhere += waiting_elsewhere(profile, rank);
        finding.ranks.insert(rank);
        if (cost.seconds - least <= spread / 10) late.insert(rank);
        // A rank that is late because it waits for something else has another finding.
        const double explained =
            std::max(waiting_elsewhere(profile, latest->first) - waiting_elsewhere(profile, rank), 0.0);
        finding.seconds += std::max(cost.seconds - least - explained, 0.0);
    }
    finding.lines = {{site, Activity::collective, all}};
    if (findings.is_significant(finding)) {
        const bool one = late.size() == 1;
        finding.text = fmt::format(
            "The others wait here for {}, which {} more work before it. The earliest, rank {}, waits {} "
            "longer than {}.",
            format_ranks(late), one ? "has" : "have", earliest->first, format_time(spread),
            one ? "it does" : "they do");
    } else {
        finding.seconds = all.seconds - 2 * elsewhere;
        if (all.seconds < kLongWait * all.count || least < spread || !findings.is_significant(finding) ||
            finding.share < kMinShareIfAlternating)
            return;
        finding.text = fmt::format(
            "Ranks wait here for {} each time, and a different one is late from one time to the next.",
            format_time(all.seconds / all.count));
    }
    finding.cure =
        "Divide the work before this line more evenly: deal it out in turn rather than in runs, or let ranks "
        "take "
        "pieces as they go with sci_counter_next.";
    findings.add(std::move(finding));
}

} // namespace

/// A lock that is costly by itself is one finding, whichever lines take it. The others count by line.
void find_contended_locks(const Profile& profile, Findings& findings) {
    std::map<Lock, std::map<SiteId, Cost>> by_lock;
    std::map<SiteId, double> by_site;
    for (const auto& [key, cost] : profile.locks) {
        by_lock[{key.segment, key.offset}][key.site] = cost;
        by_site[key.site] += cost.seconds;
    }
    std::map<SiteId, std::set<Lock>> locks_by_site;
    for (const auto& [lock, sites] : by_lock) {
        const bool dominates = std::any_of(sites.begin(), sites.end(), [&](const auto& site) {
            return 2 * site.second.seconds > by_site[site.first];
        });
        if (dominates) add_locks(profile, {lock}, sites, findings);
        for (const auto& [site, cost] : sites) locks_by_site[site].insert(lock);
    }
    for (const Line& line :
         lines_where(profile, [](const LineKey& key) { return key.activity == Activity::lock; })) {
        if (locks_by_site[line.site].size() > 1 && !findings.mentions(line.site))
            add_locks(profile, locks_by_site[line.site], {{line.site, line.cost}}, findings);
    }
}

void find_turns(const Profile& profile, Findings& findings) {
    Finding finding{Finding::Kind::turns};
    std::map<SegmentId, double> seconds;
    double waits = 0;
    for (const auto& [key, cost] : profile.turn_waits) {
        seconds[key.first] += cost.seconds;
        finding.ranks.insert(key.second);
        finding.seconds += cost.seconds;
        waits += cost.count;
    }
    if (!findings.is_significant(finding)) return;
    finding.lines = lines_where(profile, [&](const LineKey& line) {
        return (is_fault(line.activity) || line.activity == Activity::lock) &&
               profile.turn_waits.contains({line.subject, line.rank});
    });
    const auto costliest =
        std::ranges::max_element(seconds, {}, [](const auto& entry) { return entry.second; });
    finding.text = fmt::format(
        "Hosts kept taking the same pages or locks of {}{} from each other, so they used them in turns. That "
        "is at best as fast as one host. There {} for a turn, of {} on average.",
        format_segment(profile, costliest->first), seconds.size() > 1 ? " and of others" : "",
        (waits > 1 ? "were " : "was ") + format_count(waits, "wait"), format_time(finding.seconds / waits));
    finding.cure =
        "Give each rank a part of the data, and send it the updates with sci_post or through a yasmin::Map. "
        "Or work on private copies, and combine them once.";
    findings.add(std::move(finding));
}

void find_imbalance(const Profile& profile, Findings& findings) {
    std::map<CollectiveSite, std::map<Rank, Cost>> calls;
    std::map<std::uint64_t, std::set<Rank>> members;
    for (const auto& [rank, record] : profile.ranks) members[runtime::kWorldId].insert(rank);
    for (const auto& [key, cost] : profile.lines) {
        if (key.activity != Activity::collective) continue;
        calls[{key.site, key.subject}][key.rank] = cost;
        members[key.subject].insert(key.rank);
    }
    for (auto& [call, waits] : calls) {
        // One whose waits were all too short to be sampled is the latest of all.
        for (const Rank rank : members[call.second]) waits.try_emplace(rank);
        add_imbalance(profile, call.first, waits, findings);
    }
}

} // namespace yasmin::profile
