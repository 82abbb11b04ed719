#pragma once

#include <deque>
#include <set>

#include "runtime/dsm/policy/costs.hpp"
#include "runtime/dsm/policy/miss.hpp"

namespace yasmin::runtime {

/// Finds the threads that would get more done if their host took turns with others.
///
/// A thread is in a *streak* while its misses cost more than the rival hosts compute between as many of
/// theirs, if they are like it. It *thrashes* once enough of what it has missed in one streak has been taken
/// away again. Each of those losses is a *conflict*, and the host that caused it a *rival*.
class ThrashingDetector {
public:
    explicit ThrashingDetector(Costs& costs) : costs_(costs) {}

    /// True if the thread thrashes, which it does from so many `conflicts` on, and until the next `reset`.
    /// When it starts to, `seed` is called for the last misses of its streak.
    bool note_miss(const Miss& miss, Time now, int conflicts, FunctionRef<void(const Miss&)> seed);
    /// The thread has waited for another host: at its last miss, and then perhaps for what was on its way
    /// already. The wait is `lone` unless bulk moves were in its way.
    void note_served(ThreadId thread, Time since, Time now, bool lone);
    /// The page or the lock at this offset goes to another host. True if that is a conflict.
    bool note_loss(Space space, std::uint64_t offset, Host to);
    void add_rival(Host host) { rivals_.insert(host); }
    const std::set<Host>& rivals() const { return rivals_; }

    void reset();
    /// Forgets the threads that do not thrash, and have not missed since then.
    void forget_idle(Time since);

private:
    struct Streak {
        std::uint32_t number = 0;
        Duration credit{};
        int conflicts = 0;
        std::deque<Miss> misses; // the last ones
    };
    struct Thread {
        Time missed{}, served = kNever;
        Duration waited{}; // since the last miss
        bool thrashes = false;
        Streak streak;
    };
    struct Trace {
        std::uint32_t hash = 0, streak = 0;
        ThreadId thread;
    };

    std::pair<Trace&, std::uint32_t> trace_of(Space space, std::uint64_t offset);

    Costs& costs_;
    std::map<ThreadId, Thread> threads_;
    std::vector<Trace> traces_; // of misses, by hash; empty until needed
    std::set<Host> rivals_;
    std::uint32_t streaks_ = 0;
};

} // namespace yasmin::runtime
