#pragma once

#include <set>
#include <string>

#include "launcher/job/attempt_context.hpp"

namespace yasmin::job {

/// Knows which of the plan's hosts are not ready yet, and shows that on a terminal once a launch is slow.
class LaunchProgress {
public:
    explicit LaunchProgress(const AttemptContext& context);

    /// Also for a host that has failed. True if the launch waited for this host alone.
    bool mark_ready(int host);
    bool is_ready(int host) const { return !unready_.contains(host); }
    bool all_ready() const { return unready_.empty(); }

    /// As in "node3 and 2 others"; empty once all are ready.
    std::string awaited_hosts() const;

    /// For good.
    void hide();

private:
    void show();

    const std::vector<HostPlan>& hosts_;
    output::Console& console_;
    std::set<int> unready_;
    std::size_t unready_shown_ = 0;
    Timer timer_;
};

} // namespace yasmin::job
