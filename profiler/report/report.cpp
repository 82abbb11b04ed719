#include "profiler/report/report.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "profiler/analysis/formatting.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kMaxFindingsInSummary = 5;

std::string make_summary(const Profile& profile, const Analysis& analysis) {
    const Breakdown time(profile);
    std::vector<std::string> shares;
    for (std::size_t category = 0; category < kCategories; ++category) {
        if (time.share(category) > 0.005)
            shares.push_back(
                fmt::format("{} {}", format_share(time.share(category)), kCategoryNames[category]));
    }
    std::vector<std::string> lines{fmt::format("profile of {} on {}, {}: {}", counted(profile.size(), "rank"),
                                               counted(profile.host_count(), "host"),
                                               format_time(profile.seconds()), joined(shares, ", "))};
    for (const Finding& finding : analysis.findings) {
        if (lines.size() > kMaxFindingsInSummary) break;
        lines.push_back(fmt::format("  {} at {}: {} of the time of {}", names_of(finding.kind).label,
                                    format_site(profile, finding.lines[0].site), format_share(finding.share),
                                    format_ranks(finding.ranks)));
    }
    if (analysis.findings.empty()) lines.emplace_back("  No findings.");
    for (const std::string& note : analysis.notes) lines.push_back("  " + note);
    return joined(lines, "\n");
}

} // namespace

ProfileReport make_report(const Profile& profile) {
    const Analysis analysis = analyse(profile);
    return {profile.hosts.at(0).outcome != Outcome::running, make_summary(profile, analysis),
            make_page(profile, analysis), make_data(profile, analysis), make_trace(profile)};
}

} // namespace yasmin::profile
