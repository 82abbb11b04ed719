#include "profiler/analysis/formatting.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kLongestRankList = 40;

std::string format_three_digits(double value, std::string_view unit) {
    return value < 999.5 ? fmt::format("{:.3g} {}", value, unit)
                         : fmt::format("{} {}", format_count(value), unit);
}

} // namespace

std::string format_time(double seconds) {
    if (seconds < 0.5e-9) return "0";
    if (seconds >= 0.9995) return format_three_digits(seconds, "s");
    return seconds >= 0.9995e-3 ? format_three_digits(seconds * 1e3, "ms")
                                : format_three_digits(seconds * 1e6, "µs");
}

std::string format_bytes(double bytes) {
    for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
        if (bytes < 1024) return format_three_digits(bytes, unit);
        bytes /= 1024;
    }
    return format_three_digits(bytes, "TiB");
}

std::string format_count(double count, std::string_view noun) {
    std::string text = fmt::format("{:.0f}", count);
    const bool is_one = text == "1";
    for (std::size_t end = text.size(); end > 3;) text.insert(end -= 3, 1, ',');
    return noun.empty() ? text : fmt::format("{} {}{}", text, noun, is_one ? "" : "s");
}

std::string format_share(double share) {
    return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.0095 ? 1 : 0);
}

std::string format_ranks(const std::set<Rank>& ranks) {
    const std::string list = as_ranges(std::vector<int>(ranks.begin(), ranks.end()));
    if (list.size() <= kLongestRankList) return (ranks.size() == 1 ? "rank " : "ranks ") + list;
    return fmt::format("{} ranks ({},...)", ranks.size(),
                       list.substr(0, list.rfind(',', kLongestRankList / 2)));
}

const Site& site_of(const Profile& profile, SiteId site) {
    static const Site unknown;
    const auto found = profile.sites.find(site);
    return found == profile.sites.end() ? unknown : found->second;
}

std::string format_site(const Profile& profile, SiteId id) {
    const Site& site = site_of(profile, id);
    if (!site.file.empty())
        return fmt::format("{}:{}", site.file.substr(site.file.rfind('/') + 1), site.line);
    if (site.binary.empty()) return "an unknown line";
    return site.function.empty() ? site.binary : fmt::format("{} in {}", site.function, site.binary);
}

std::string format_segment(const Profile& profile, SegmentId id) {
    const auto found = profile.segments.find(id);
    if (found == profile.segments.end()) return "a segment";
    const SegmentRecord& segment = found->second;
    const std::string name = fmt::format("{} {}", segment.is_heap ? "heap" : "segment", segment.number);
    return site_of(profile, segment.site).file.empty()
               ? name
               : fmt::format("{} (made at {})", name, format_site(profile, segment.site));
}

Names names_of(Activity activity) {
    constexpr Names kNames[kActivities] = {{"read_fault", "read faults"},
                                           {"write_fault", "write faults"},
                                           {"get", "gets"},
                                           {"put", "puts"},
                                           {"atomic", "remote atomics"},
                                           {"completion", "waits for completion"},
                                           {"lock", "lock waits"},
                                           {"condition", "condition waits"},
                                           {"flag", "flag waits"},
                                           {"collective", "collective calls"}};
    return kNames[static_cast<std::size_t>(activity) % kActivities];
}

Names names_of(Finding::Kind kind) {
    constexpr Names kNames[] = {
        {"false_sharing", "False sharing"}, {"bouncing_page", "True sharing"},
        {"far_data", "Poor data locality"}, {"contended_lock", "Lock contention"},
        {"imbalance", "Load imbalance"},    {"small_reads", "Many small remote reads"},
        {"turns", "Taking turns"}};
    return kNames[static_cast<std::size_t>(kind)];
}

Names names_of(Sharing sharing) {
    constexpr Names kNames[] = {{"unknown", "undecided"}, {"none", ""}, {"false", "false"}, {"true", "true"}};
    return kNames[static_cast<std::size_t>(sharing)];
}

Names names_of(Outcome outcome) {
    if (outcome == Outcome::running) return {"running", "still running"};
    return outcome == Outcome::finished ? Names{"finished", "finished"} : Names{"ended_early", "ended early"};
}

std::string_view kind_of(const SegmentRecord& segment) {
    constexpr std::string_view kKinds[] = {"coherent", "release", "explicit"};
    return kKinds[static_cast<std::size_t>(segment.kind) % std::size(kKinds)];
}

std::size_t category_of(Activity activity) {
    constexpr std::size_t kCategoryOf[kActivities] = {1, 1, 2, 2, 2, 2, 3, 4, 4, 5};
    return kCategoryOf[static_cast<std::size_t>(activity) % kActivities];
}

Breakdown::Breakdown(const RankRecord& rank) : total(std::max(rank.seconds, waiting_of(rank))) {
    seconds[0] = total - waiting_of(rank);
    for (std::size_t activity = 0; activity < kActivities; ++activity)
        seconds[category_of(static_cast<Activity>(activity))] += rank.totals.at(activity).seconds;
}

Breakdown::Breakdown(const Profile& profile) {
    for (const auto& [rank, record] : profile.ranks) {
        const Breakdown part(record);
        total += part.total;
        for (std::size_t category = 0; category < kCategories; ++category)
            seconds[category] += part.seconds[category];
    }
}

} // namespace yasmin::profile
