#pragma once

#include <map>

#include "runtime/server/hosted_segment.hpp"
#include "runtime/server/thread_watch.hpp"

namespace yasmin::runtime {

/// Sees each faulting thread through to the end of its access.
///
/// The page that a thread waited for is held for it until it has run for a moment. One access can need two
/// pages, so a thread that faults on a higher page keeps its hold on the last one. Holds are thus always
/// taken in rising order, and no circle of hosts can wait for each other.
class FaultService {
public:
    /// `process` is the faulting rank's id.
    void take(HostedSegment& segment, View& view, int process, const Fault& fault);

    /// Resumes the threads whose pages have come, and tells whether there were any. Call after the page
    /// protocol has done anything.
    bool resume_ready();
    /// Work that should not delay requests: call once they have been sent.
    void watch_sleepers();
    /// Ends the holds that are over, and returns when to call again.
    Time expire_holds();

    /// Whether a thread is stopped at a fault.
    bool anyone_waits() const { return waiting_ > 0; }
    void forget(const HostedSegment& segment, const View& view);

private:
    struct Hold {
        HostedSegment* segment = nullptr;
        std::uint64_t page = 0;
        Access level = Access::none;

        Place place() const { return {segment->plan().id, page}; }
        bool contested() const { return segment && segment->pages().contested(page); }
        void end();
    };

    struct Thread {
        ThreadWatch watch;
        View* view = nullptr;
        Fault fault;
        Hold hold, lower_hold;
        bool waiting = false, watched = false;
        Time woken{};
        Time running_since = kNever; // while not known
    };

    static void resume(HostedSegment& segment, View& view, const Fault& fault, std::uint64_t page);
    void end_holds(Thread& thread);
    static Time hold_ends(Thread& thread, Time now);

    // By rank too, since ranks in containers of their own number their threads alike.
    std::map<std::pair<const View*, int>, Thread> threads_;
    std::size_t waiting_ = 0;
};

} // namespace yasmin::runtime
