#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/event_loop.hpp"
#include "launcher/status/job_status.hpp"

namespace yasmin::job {

/// Inside an allocation a signal tells the ranks to save, and they end one by one as they have done so.
/// This keeps the first of them from ending the others.
class SaveTime {
public:
    /// `take` gets the messages that were delayed.
    SaveTime(EventLoop& loop, bool in_allocation, JobStatus& status,
             std::function<void(const protocol::Up&)> take);

    /// The ranks have got this signal, or are about to.
    void signalled(int signal);

    /// When the ranks were last told to end, by the manager's SIGTERM.
    std::optional<Millis> terminated_at() const { return terminated_at_; }

    /// Whether the last signal was one to stop.
    bool suspended() const { return suspended_; }

    /// A rank may fail of a signal before its agent has had its own copy. So a first failure, and all that
    /// might be blamed in its place, is delayed for a moment. Returns whether this message is.
    bool delays(const protocol::Up& message);

private:
    void release();

    const bool in_allocation_;
    JobStatus& status_;
    const std::function<void(const protocol::Up&)> take_;
    std::vector<protocol::Up> delayed_;
    std::optional<Millis> terminated_at_;
    bool suspended_ = false;
    Timer delay_, limit_;
};

} // namespace yasmin::job
