#include "launcher/agent/agent_signals.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "launcher/agent/reaper.hpp"
#include "plugins/manager.hpp"

namespace yasmin::agent {

using Route = SignalMerger::Route;

namespace {

bool spares_children(Route route) {
    if (!has_group_of_step() || route == Route::kAgent) return false;
    const Manager* manager = current_manager();
    return route == Route::kReaper ||
           (manager && manager->step_starter && manager->step_starter->signals_tasks_alone());
}

} // namespace

AgentSignals::AgentSignals(EventLoop& loop, Callbacks callbacks)
    : callbacks_(std::move(callbacks)),
      watch_(loop, all_signals(), [this](const signalfd_siginfo& signal) { on_signal(signal); }),
      timer_(loop, [this] { deliver(); }) {}

void AgentSignals::from_yrun(const protocol::Signal& signal) {
    signal.from_manager ? add(signal.number, Route::kYrun) : send({signal.number, Route::kYrun});
}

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
    for (const auto delivery : merger_.take_due(EventLoop::now())) send(delivery);
    set_timer();
}

void AgentSignals::send(SignalMerger::Delivery delivery) const {
    log::info("passing {} on to the ranks", signal_name(delivery.signal));
    const bool alone = spares_children(delivery.route);
    for (const pid_t rank : callbacks_.ranks()) ::kill(alone ? rank : -rank, delivery.signal);
}

void AgentSignals::set_timer() {
    if (const auto due = merger_.next_due()) timer_.once(std::max(*due - EventLoop::now(), Millis(0)));
}

} // namespace yasmin::agent
