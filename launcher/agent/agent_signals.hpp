#pragma once

#include <functional>
#include <set>

#include "base/event_loop.hpp"
#include "launcher/agent/signal_merger.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::agent {

/// The agent's signals. Passes those of the resource manager on to the ranks, and leaves the rest to its
/// owner. The process must have come from `fork_under_reaper`.
class AgentSignals {
public:
    struct Callbacks {
        std::function<std::set<pid_t>()> ranks;
        /// A child has ended; several may have.
        std::function<void(pid_t first)> child_ended;
        /// Somebody other than the manager wants this process to end.
        std::function<void(int signal)> interrupted;
        /// The manager has signalled this host's processes. May be called twice for one signal.
        std::function<void(int signal)> signalled;
    };

    AgentSignals(EventLoop& loop, Callbacks callbacks);

    /// Takes a signal that yrun got.
    void from_yrun(const protocol::Signal& signal);

private:
    void on_signal(const signalfd_siginfo& signal);
    void add(int signal, SignalMerger::Route route);
    void deliver();
    void send(SignalMerger::Delivery delivery) const;
    void set_timer();

    const Callbacks callbacks_;
    SignalMerger merger_;
    SignalWatch watch_;
    Timer timer_;
};

} // namespace yasmin::agent
