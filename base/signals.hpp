// Signal masks as the kernel has them, past any wrapper of the C library's calls.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace yasmin {

inline void set_kernels_mask(int how, const sigset_t* mask, sigset_t* before) {
    syscall(SYS_rt_sigprocmask, how, mask, before, _NSIG / 8);
}

inline sigset_t signal_set(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    return set;
}

inline sigset_t all_signals() {
    sigset_t set;
    sigfillset(&set);
    return set;
}

inline bool asks_to_end(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGHUP; }

/// Among those that can be caught.
inline bool is_stop_signal(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

/// For a helper process, which must outlast whatever is sent to a job's processes for its ranks to catch.
/// Its own faults still end it. Call it before any thread starts.
inline void block_sent_signals() {
    sigset_t signals = all_signals();
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&signals, fault);
    set_kernels_mask(SIG_BLOCK, &signals, nullptr);
}

/// Blocks every signal in this thread for as long as it lives.
class AllSignalsBlocked {
public:
    AllSignalsBlocked() {
        const sigset_t all = all_signals();
        set_kernels_mask(SIG_SETMASK, &all, &before_);
    }
    AllSignalsBlocked(const AllSignalsBlocked&) = delete;
    ~AllSignalsBlocked() { set_kernels_mask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

} // namespace yasmin
