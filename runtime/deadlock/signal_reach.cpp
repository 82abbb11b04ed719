#include "runtime/deadlock/signal_reach.hpp"

#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::runtime::deadlock {
namespace {

using Signals = std::uint64_t;

constexpr Signals bit_of(int signal) { return Signals{1} << (signal - 1); }

/// Less those that come of a thread's own deeds, those that language runtimes catch for a backtrace, and the
/// C library's own.
Signals caught_signals() {
    const std::string mask(status_field(read_status("/proc/self"), "SigCgt"));
    Signals caught = std::strtoull(mask.c_str(), nullptr, 16);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPIPE, SIGXFSZ,
                             SIGXCPU, SIGQUIT, SIGSTKFLT})
        caught &= ~bit_of(signal);
    for (int signal = __SIGRTMIN; signal < SIGRTMIN; ++signal) caught &= ~bit_of(signal);
    return caught;
}

/// The kernel's numbers for the timers of timer_create, or some that may be.
std::vector<int> posix_timers() try {
    std::vector<int> timers;
    const std::string list = read_file("/proc/self/timers");
    for (const std::string_view line : split(list, "\n")) {
        if (line.starts_with("ID:")) timers.push_back(to_count(split(line).back()).value_or(0));
    }
    return timers;
} catch (const Error&) {
    std::vector<int> first(1024);
    std::iota(first.begin(), first.end(), 0);
    return first;
}

bool is_set(const timeval& time) { return time.tv_sec || time.tv_usec; }
bool is_set(const timespec& time) { return time.tv_sec || time.tv_nsec; }

Reach reach_of(const auto& timer) {
    return is_set(timer.it_interval) ? Reach::conditions : is_set(timer.it_value) ? Reach::all : Reach::none;
}

/// Without WEXITED, the kernel passes over children that have ended.
bool has_live_children() {
    siginfo_t ignored{};
    return waitid(P_ALL, 0, &ignored, WSTOPPED | WNOHANG | WNOWAIT) == 0;
}

} // namespace

Reach signal_reach() {
    const Signals caught = caught_signals();
    if (!caught) return has_live_children() ? Reach::variables : Reach::none;
    Reach reach = has_live_children() ? Reach::conditions : Reach::variables;
    if (itimerval timer{}; (caught & bit_of(SIGALRM)) && getitimer(ITIMER_REAL, &timer) == 0)
        reach = std::max(reach, reach_of(timer));
    for (const int number : posix_timers()) {
        if (itimerspec timer{}; syscall(SYS_timer_gettime, number, &timer) == 0)
            reach = std::max(reach, reach_of(timer));
    }
    return reach;
}

} // namespace yasmin::runtime::deadlock
