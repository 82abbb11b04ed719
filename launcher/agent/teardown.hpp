#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <set>

#include "base/event_loop.hpp"
#include "launcher/agent/rank_output.hpp"

namespace yasmin::agent {

/// Ends a job's processes on this host, in three steps. The ranks' process groups get the job's signal.
/// Once the ranks are gone, what they left has a moment to finish by itself (a `tee` may hold their last
/// lines) and then gets SIGTERM. When the grace period is over, everything gets SIGKILL.
class Teardown {
public:
    /// `give_up` is called if processes outlast SIGKILL.
    Teardown(EventLoop& loop, const RankOutput& output, std::function<void()> give_up);

    /// `groups` are those of the ranks that still run. A later call can only bring the end nearer.
    void begin(int signal, Millis grace, const std::set<pid_t>& groups);
    bool begun() const { return begun_; }

    /// The ranks are gone, and other processes are not.
    void only_leftovers_remain();

    /// No process is left.
    void finish();

private:
    void linger();
    void kill_by(Millis delay);
    void kill_all();

    const RankOutput& output_;
    std::function<void()> give_up_;
    Timer linger_timer_, kill_timer_;
    std::set<pid_t> terminated_;
    Millis grace_{0}, linger_left_{0}, kill_at_ = Millis::max(), kill_pause_{5};
    std::int64_t output_allowance_ = 0;
    bool begun_ = false, lingering_ = false;
};

} // namespace yasmin::agent
