#pragma once

#include <map>
#include <set>

#include "base/event_loop.hpp"
#include "base/oom_watch.hpp"

namespace yasmin::agent {

/// Tells which of an agent's ranks the OOM killer has killed. A wrapper may have moved a rank to another
/// cgroup, which a dead process no longer shows, so the ranks are looked up in their first seconds.
class OomMonitor {
public:
    OomMonitor(EventLoop& loop, std::function<std::set<pid_t>()> running_ranks);

    /// Call before the first rank starts.
    void start();

    /// For a rank that has just died of SIGKILL: as `explain_oom_kill`.
    std::string explain(pid_t rank, std::size_t peak_memory);

private:
    struct Watched {
        Cgroup cgroup;
        OomKills kills;
    };

    void look();
    void locate(pid_t rank);

    const std::function<std::set<pid_t>()> running_ranks_;
    Timer timer_;
    Millis age_{0};
    std::optional<Cgroup> own_cgroup_;
    std::map<std::string, Watched> others_; ///< By folder.
    std::map<pid_t, Watched*> moved_;       ///< The ranks that are in one of those.
};

} // namespace yasmin::agent
