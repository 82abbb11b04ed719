#include "launcher/job/job_signals.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "launcher/agent/reaper.hpp"
#include "plugins/manager.hpp"

namespace yasmin::job {
namespace {

/// How long after and before yrun's own signal the manager's SIGTERM counts as the same event.
constexpr Millis kManagerWait{1000}, kManagerLead{2000};

bool is_ignored(int signal) {
    struct sigaction action {};
    return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

sigset_t handled_signals(bool in_allocation) {
    sigset_t signals = signal_set({SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGTSTP, SIGCONT});
    if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
    if (!in_allocation) return signals;
    // What else a job may have asked its manager to warn it with.
    for (const int signal : {SIGABRT, SIGALRM, SIGURG, SIGPWR, SIGPROF, SIGVTALRM})
        sigaddset(&signals, signal);
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&signals, signal);
    return signals;
}

/// To a yrun that a rank has started, that rank's agent is a manager too: it passes on the real one's
/// signals, and does the killing.
bool is_from_manager(const signalfd_siginfo& signal) {
    if (signal.ssi_code != SI_USER) return false;
    if (signal.ssi_uid != ::getuid()) return true;
    try {
        return trimmed(read_file(fmt::format("/proc/{}/comm", signal.ssi_pid))) == agent::kAgentName;
    } catch (const Error&) {
        return false; // the sender has ended
    }
}

} // namespace

JobSignals::JobSignals(EventLoop& loop, const Plan& plan, Handlers handlers)
    : in_allocation_(!plan.job.manager.empty()),
      in_step_(starts_steps(plan.via)),
      handlers_(std::move(handlers)),
      watch_(loop, handled_signals(in_allocation_),
             [this](const signalfd_siginfo& signal) { on_signal(signal); }),
      interrupter_(loop, [this] { interrupt_unless_terminated(); }) {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
}

void JobSignals::on_signal(const signalfd_siginfo& signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    const bool from_manager = in_allocation_ && is_from_manager(signal);
    if (number == SIGCONT) handlers_.suspend(false);
    if (from_manager && (handlers_.is_running() || !asks_to_end(number))) {
        handlers_.pass_on({number, true});
    } else if (number == SIGTSTP) {
        handlers_.suspend(true);
    } else if ((number == SIGTERM || number == SIGHUP) && in_step_ && handlers_.is_running()) {
        // A script's trap, or salloc, may only be passing on that the manager is ending the job.
        delayed_signal_ = number;
        if (!interrupter_.running()) interrupter_.once(kManagerWait);
    } else if (asks_to_end(number) || number == SIGQUIT) {
        handlers_.interrupt(number);
    } else if (number != SIGCONT) {
        handlers_.pass_on({number});
    }
}

void JobSignals::interrupt_unless_terminated() {
    const std::optional<Millis> terminated = handlers_.terminated_at();
    if (!terminated || EventLoop::now() - *terminated > kManagerWait + kManagerLead)
        handlers_.interrupt(delayed_signal_);
}

} // namespace yasmin::job
