#pragma once

#include <thread>

#include "runtime/server/thread_watch.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

/// Gets a thread that shares a processor with a computing one its next turn soon.
///
/// The scheduler lets a waking thread preempt only if it has not lately had more than its share. If it
/// has, it waits until the scheduler next chooses, which may be a whole tick away. This is a thread
/// that does nothing but wake on that processor a few times, and so makes the scheduler choose.
/// That costs the computing thread up to a fifth of its time, so it is done only after a late turn.
class PreemptionHelper {
public:
    /// For the calling thread.
    PreemptionHelper();
    ~PreemptionHelper();

    /// Call before sleeping.
    void note_asleep();
    /// Call before giving the processor back to the thread that it was taken from.
    void cover();

private:
    bool is_needed();
    void run();

    ThreadWatch watch_;
    bool is_watched_ = false; // in its last sleep
    Time needed_until_{};
    Duration needed_for_{};
    std::atomic<int> wakeups_left_ = 0, processor_ = -1;
    std::atomic<bool> stopping_ = false;
    EventCount event_count_;
    std::thread thread_;
};

} // namespace yasmin::runtime
