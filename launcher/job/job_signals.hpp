#pragma once

#include <functional>
#include <optional>

#include "base/event_loop.hpp"
#include "launcher/plan/plan.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::job {

/// Takes the signals that are sent to yrun, and says what each means for the job.
class JobSignals {
public:
    struct Handlers {
        std::function<void(int signal)> interrupt;
        std::function<void(bool on)> suspend;
        std::function<void(const protocol::Signal&)> pass_on;
        /// Whether ranks have started, and the job is not ending.
        std::function<bool()> is_running;
        /// When the resource manager last sent the ranks SIGTERM.
        std::function<std::optional<Millis>()> terminated_at;
    };

    JobSignals(EventLoop& loop, const Plan& plan, Handlers handlers);

private:
    void on_signal(const signalfd_siginfo& signal);
    void interrupt_unless_terminated();

    const bool in_allocation_, in_step_;
    const Handlers handlers_;
    SignalWatch watch_;
    Timer interrupter_;
    int delayed_signal_ = 0;
};

} // namespace yasmin::job
