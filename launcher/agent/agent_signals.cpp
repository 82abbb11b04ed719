#include "launcher/agent/agent_signals.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "launcher/agent/reaper.hpp"

namespace yasmin::agent {

using Route = SignalMerger::Route;

AgentSignals::AgentSignals(EventLoop& loop, Callbacks callbacks)
    : callbacks_(std::move(callbacks)),
      watch_(loop, all_signals(), [this](const signalfd_siginfo& signal) { on_signal(signal); }),
      timer_(loop, [this] { deliver(); }) {}

void AgentSignals::on_signal(const signalfd_siginfo& signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    const auto sender = static_cast<pid_t>(signal.ssi_pid);
    if (number == SIGCHLD) {
        callbacks_.child_ended(sender);
    } else if (number == kReapersCopy && signal.ssi_code == SI_QUEUE && sender == ::getppid()) {
        add(signal.ssi_int, Route::kReaper);
    } else if (is_from_manager(signal.ssi_code, sender, signal.ssi_uid)) {
        add(number, Route::kAgent);
    } else if (asks_to_end(number)) {
        callbacks_.interrupted(number);
    }
}

void AgentSignals::add(int signal, Route route) {
    merger_.add(signal, route, EventLoop::now());
    set_timer();
    if (route != Route::kYrun) callbacks_.signalled(signal);
}

void AgentSignals::deliver() {
    watch_.drain(); // after a stop, copies may be waiting
    for (const auto [signal, to_groups] : merger_.take_due(EventLoop::now())) {
        log::info("passing {} on to the ranks", signal_name(signal));
        const bool spares_children = !to_groups && has_group_of_step();
        for (const pid_t rank : callbacks_.ranks()) ::kill(spares_children ? rank : -rank, signal);
    }
    set_timer();
}

void AgentSignals::set_timer() {
    if (const auto due = merger_.next_due()) timer_.once(std::max(*due - EventLoop::now(), Millis(0)));
}

} // namespace yasmin::agent
