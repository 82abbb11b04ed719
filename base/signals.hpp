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

/// Blocks every signal in this thread for as long as it lives.
class AllSignalsBlocked {
public:
    AllSignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        set_kernels_mask(SIG_SETMASK, &all, &before_);
    }
    AllSignalsBlocked(const AllSignalsBlocked&) = delete;
    ~AllSignalsBlocked() { set_kernels_mask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

} // namespace yasmin
