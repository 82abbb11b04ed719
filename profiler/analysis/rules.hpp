// The rules that make findings, and what they share.
#pragma once

#include <functional>

#include "profiler/analysis/analysis.hpp"

namespace yasmin::profile {

/// Collects the findings that cost enough to be worth a user's time.
class Findings {
public:
    explicit Findings(const Profile& profile) : profile_(profile) {}

    /// Works out the share, and tells whether it is large enough. Call before the finding gets its text.
    bool is_significant(Finding& finding) const;
    void add(Finding finding);
    /// Whether a finding so far names this line.
    bool mentions(SiteId site) const;

    std::vector<Finding> costliest_first() &&;

private:
    const Profile& profile_;
    std::vector<Finding> findings_;
};

/// Sums by line and activity, costliest first.
std::vector<Line> lines_where(const Profile& profile, const std::function<bool(const LineKey&)>& wanted);
std::vector<Line> costliest_first(const std::map<std::pair<SiteId, Activity>, Cost>& costs);

// sharing.cpp
bool is_release(const Profile& profile, SegmentId segment);
std::vector<SharedPage> classify_pages(const Profile& profile);

// memory_findings.cpp
void find_shared_pages(const Profile& profile, const std::vector<SharedPage>& pages, Findings& findings);
void find_far_data(const Profile& profile, Findings& findings);
/// After the two above, which may explain the same faults better.
void find_small_reads(const Profile& profile, Findings& findings);

// waiting_findings.cpp
void find_contended_locks(const Profile& profile, Findings& findings);
void find_turns(const Profile& profile, Findings& findings);
void find_imbalance(const Profile& profile, Findings& findings);

} // namespace yasmin::profile
