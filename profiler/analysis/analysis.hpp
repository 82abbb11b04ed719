// What a profile means. Does no I/O.
#pragma once

#include <set>

#include "profiler/record/profile.hpp"

namespace yasmin::profile {

/// What one line of the program spent on one activity, in all ranks.
struct Line {
    SiteId site = 0;
    Activity activity{};
    Cost cost;
};

struct Finding {
    enum class Kind { false_sharing, bouncing_page, far_data, contended_lock, imbalance, small_reads, turns };

    Kind kind{};
    std::string text, cure;
    std::vector<Line> lines; ///< Costliest first, and never empty.
    std::set<Rank> ranks;    ///< Those that lose time by it.
    double seconds = 0;      ///< Summed over those ranks.
    double share = 0;        ///< Of their time.
};

/// What the accesses to a page that keeps moving between hosts have in common.
enum class Sharing { unknown, none, false_sharing, true_sharing };

/// A page as all hosts used it.
struct SharedPage {
    /// Those that faulted on it.
    std::set<Rank> ranks() const;

    SegmentId segment = 0;
    std::uint64_t page = 0;
    Cost cost;
    Sharing sharing = Sharing::none;
    std::vector<std::pair<Host, const PageUse*>> users;
};

/// It points into its profile.
struct Analysis {
    std::vector<Finding> findings;  ///< Costliest first.
    std::vector<std::string> notes; ///< What the report cannot show, or shows only in part.
    std::vector<SharedPage> pages;  ///< Costliest first.
    std::vector<Line> lines;        ///< Likewise.
};

Analysis analyse(const Profile& profile);

/// The worst of the hosts'. It is `running` if nothing is known of an end.
Outcome outcome_of(const Profile& profile);

/// The time for which a rank did not work. Several threads can make it longer than the rank's own.
double waiting_of(const RankRecord& rank);

} // namespace yasmin::profile
