#pragma once

#include <thread>

#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

/// Gets a thread that shares a processor with a computing one its next turn soon.
///
/// The scheduler lets a waking thread preempt only if it has not lately had more than its share. If it
/// has, it waits until the scheduler next chooses, which may be a whole tick away. This is a thread
/// that does nothing but wake on that processor a few times, and so makes the scheduler choose.
class PreemptionHelper {
public:
    PreemptionHelper();
    ~PreemptionHelper();

    /// Call before giving the processor back to the thread that it was taken from.
    void cover();

private:
    void run();

    std::atomic<int> wakeups_left_ = 0, processor_ = -1;
    std::atomic<bool> stopping_ = false;
    EventCount event_count_;
    std::thread thread_;
};

} // namespace yasmin::runtime
