#pragma once

#include <set>

namespace yasmin::runtime {

/// The threads of a rank of the mprotect back end, as its server sees them in /proc. A signal or a debugger
/// may have stopped any of them.
class RankThreads {
public:
    explicit RankThreads(int process) : process_(process) {}

    /// Whether the helper is stopped, or sleeps while another thread is stopped, which it may be waiting for.
    bool helper_is_stalled();

    /// Sends the epoch signal to each thread that is not yet in `signalled`, and adds it there. True if each
    /// thread has entered the runtime's handler for SIGSEGV since, or is sure to before it runs any more of
    /// the program. Otherwise, call again.
    bool signal_all(std::set<int>& signalled, bool new_threads_checked) const;

private:
    int process_;
    int helper_ = 0; // until it is found
};

} // namespace yasmin::runtime
