#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "profiler/analysis/formatting.hpp"
#include "profiler/analysis/rules.hpp"

namespace yasmin::profile {
namespace {

// A finding must take this much from the ranks that it concerns, both as a share and from each.
constexpr double kMinShare = 0.10, kMinSeconds = 0.010;
constexpr double kMinShareOfLine = 0.05;
constexpr std::size_t kMaxLines = 4, kMaxFindings = 12;

void note_abort(const Profile& profile, std::vector<std::string>& notes) {
    const std::string time = format_time(profile.seconds());
    if (outcome_of(profile) == Outcome::running)
        notes.push_back(
            fmt::format("This is an interim report on the first {}: the job was still running.", time));
    if (outcome_of(profile) == Outcome::ended_early) {
        notes.push_back(
            fmt::format("The job ended early, after {}{}{}. The report covers the time until then.", time,
                        profile.reason.empty() ? "" : ": ", profile.reason));
    }
    std::set<Rank> missing, stale;
    for (Rank rank = 0; rank < profile.size(); ++rank) {
        const auto host = profile.hosts.find(profile.host_of[rank]);
        if (host == profile.hosts.end()) {
            missing.insert(rank);
        } else if (host->second.outcome == Outcome::running && outcome_of(profile) != Outcome::running) {
            stale.insert(rank);
        }
    }
    if (!missing.empty()) notes.push_back(fmt::format("No record has come from {}.", format_ranks(missing)));
    if (!stale.empty())
        notes.push_back(fmt::format("Only an interim record has come from {}.", format_ranks(stale)));
}

std::vector<std::string> notes_on(const Profile& profile) {
    std::vector<std::string> notes;
    note_abort(profile, notes);
    if (profile.host_count() == 1) {
        notes.emplace_back(
            "All ranks ran on one host, where memory is shared in hardware. There are no page faults and no "
            "traffic to see, so this run cannot show false sharing, bouncing pages, misplaced data or remote "
            "reads. Profile on two hosts or more for those.");
    }
    std::size_t crowded = 0, dropped = 0;
    for (const auto& [number, host] : profile.hosts) crowded += host.crowded, dropped += host.dropped_events;
    if (crowded > 0) {
        notes.push_back(fmt::format(
            "On {} there were more ranks than processors, so some of the waiting is for a processor.",
            counted(crowded, "host")));
    }
    if (dropped > 0) {
        notes.push_back(fmt::format(
            "The profiler fell behind and missed {}. The ranks' times are complete; lines, pages and "
            "traffic are too low.",
            format_count(static_cast<double>(dropped), "event")));
    }
    const auto has_line = [](const auto& site) { return site.second.line > 0; };
    if (!profile.sites.empty() && std::none_of(profile.sites.begin(), profile.sites.end(), has_line))
        notes.emplace_back("Compile with -g to see source lines. Optimisation may stay on.");
    return notes;
}

} // namespace

bool Findings::is_significant(Finding& finding) const {
    double time = 0;
    for (const Rank rank : finding.ranks) {
        if (const auto record = profile_.ranks.find(rank); record != profile_.ranks.end())
            time += std::max(record->second.seconds, waiting_of(record->second));
    }
    finding.share = time > 0 ? std::min(finding.seconds / time, 1.0) : 0;
    return finding.share >= kMinShare &&
           finding.seconds >= kMinSeconds * static_cast<double>(finding.ranks.size());
}

void Findings::add(Finding finding) {
    std::vector<Line>& lines = finding.lines;
    if (std::any_of(lines.begin(), lines.end(), [](const Line& line) { return line.site != 0; }))
        std::erase_if(lines, [](const Line& line) { return line.site == 0; });
    if (lines.empty()) lines.emplace_back();
    const double least = kMinShareOfLine * lines[0].cost.seconds;
    std::erase_if(lines, [&](const Line& line) { return line.cost.seconds < least; });
    lines.resize(std::min(lines.size(), kMaxLines));
    findings_.push_back(std::move(finding));
}

bool Findings::mentions(SiteId site) const {
    return std::any_of(findings_.begin(), findings_.end(), [&](const Finding& finding) {
        return std::any_of(finding.lines.begin(), finding.lines.end(),
                           [&](const Line& line) { return line.site == site; });
    });
}

std::vector<Finding> Findings::costliest_first() && {
    std::stable_sort(findings_.begin(), findings_.end(),
                     [](const Finding& one, const Finding& other) { return one.seconds > other.seconds; });
    findings_.resize(std::min(findings_.size(), kMaxFindings));
    return std::move(findings_);
}

std::vector<Line> costliest_first(const std::map<std::pair<SiteId, Activity>, Cost>& costs) {
    std::vector<Line> lines;
    lines.reserve(costs.size());
    for (const auto& [key, cost] : costs) lines.push_back({key.first, key.second, cost});
    std::sort(lines.begin(), lines.end(), [](const Line& one, const Line& other) {
        return std::pair(one.cost.seconds, one.cost.bytes) > std::pair(other.cost.seconds, other.cost.bytes);
    });
    return lines;
}

std::vector<Line> lines_where(const Profile& profile, const std::function<bool(const LineKey&)>& wanted) {
    std::map<std::pair<SiteId, Activity>, Cost> costs;
    for (const auto& [key, cost] : profile.lines) {
        if (wanted(key)) costs[{key.site, key.activity}] += cost;
    }
    return costliest_first(costs);
}

Outcome outcome_of(const Profile& profile) {
    Outcome outcome = Outcome::running;
    for (const auto& [number, host] : profile.hosts) outcome = std::max(outcome, host.outcome);
    return outcome;
}

double waiting_of(const RankRecord& rank) {
    double seconds = 0;
    for (const Cost& cost : rank.totals) seconds += cost.seconds;
    return seconds;
}

Analysis analyse(const Profile& profile) {
    Analysis analysis{.pages = classify_pages(profile),
                      .lines = lines_where(profile, [](const LineKey&) { return true; })};
    Findings findings(profile);
    find_shared_pages(profile, analysis.pages, findings);
    find_far_data(profile, findings);
    find_small_reads(profile, findings);
    find_contended_locks(profile, findings);
    find_imbalance(profile, findings);
    find_turns(profile, findings);
    analysis.findings = std::move(findings).costliest_first();
    analysis.notes = notes_on(profile);
    return analysis;
}

} // namespace yasmin::profile
