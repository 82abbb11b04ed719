// A rank's part in finding deadlocks; deadlock/detector.hpp has the method. The waiting threads do the work
// themselves, so a thread that has not waited long costs nothing, and a job of one rank needs no helper.
#pragma once

#include "runtime/deadlock/summary.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

struct Services;

/// Has the rank's waits watched from now on.
void start_watching_waits(Services& services);
/// Call before the runtime is taken down. Threads that are still in a watched wait then sleep for good, and
/// touch nothing of it again.
void stop_watching_waits();

/// The sleeps of one thread's wait.
class WatchedWait {
public:
    /// It is not watched if nothing is awaited. If `cancellable`, its sleeps are cancellation points.
    WatchedWait(deadlock::Awaited awaited, EventCount& event_count, bool cancellable = false);
    WatchedWait(const WatchedWait&) = delete;
    ~WatchedWait();

    /// As EventCount::sleep.
    void sleep(FunctionRef<bool()> done, Time deadline = kNever);

private:
    void attend(FunctionRef<bool()> done);

    const deadlock::Awaited awaited_;
    EventCount& event_count_;
    const bool cancellable_;
    const bool is_watched_;
    int thread_ = 0; // once it has waited long
    unsigned alerts_seen_ = 0;
    Time due_ = kNever;
};

/// Says, for as long as it lives, that the caller joins this thread. It may be made at any time.
class WatchedJoin {
public:
    WatchedJoin(pthread_t joined, const char* call);
    WatchedJoin(const WatchedJoin&) = delete;
    ~WatchedJoin();
};

} // namespace yasmin::runtime
