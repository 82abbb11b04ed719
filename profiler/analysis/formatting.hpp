// How figures and names are written, alike in the summary, the page and the data.
#pragma once

#include "profiler/analysis/analysis.hpp"

namespace yasmin::profile {

/// As in "1.25 s" and "48 µs".
std::string format_time(double seconds);
/// As in "8 B" and "12.5 MiB".
std::string format_bytes(double bytes);
/// As in "12,500", or with a noun, "12,500 faults".
std::string format_count(double count, std::string_view noun = {});
/// As in "41%" and "0.3%".
std::string format_share(double share);
/// As in "rank 3" and "ranks 0-3,8". A long list is cut short.
std::string format_ranks(const std::set<Rank>& ranks);

/// Empty for one that is not known.
const Site& site_of(const Profile& profile, SiteId site);
/// As in "heat.c:31", or else what is known.
std::string format_site(const Profile& profile, SiteId site);
/// As in "the segment made at heat.c:12".
std::string format_segment(const Profile& profile, SegmentId segment);

/// A name for programs to read, and one for people.
struct Names {
    std::string_view key, label;
};
Names names_of(Activity activity);
Names names_of(Finding::Kind kind);
Names names_of(Sharing sharing);
Names names_of(Outcome outcome);
std::string_view kind_of(const SegmentRecord& segment);

/// What the time is broken down into: the first is the program's own computation.
constexpr std::size_t kCategories = 6;
constexpr std::string_view kCategoryNames[kCategories] = {"computation",          "page faults",
                                                          "remote calls",         "locks",
                                                          "conditions and flags", "barriers and collectives"};
std::size_t category_of(Activity activity);

/// Seconds in each category.
struct Breakdown {
    Breakdown() = default;
    explicit Breakdown(const RankRecord& rank);
    /// Of all ranks.
    explicit Breakdown(const Profile& profile);

    double share(std::size_t category) const { return total > 0 ? seconds[category] / total : 0; }

    double seconds[kCategories] = {};
    double total = 0;
};

} // namespace yasmin::profile
