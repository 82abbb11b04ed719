#pragma once

#include <set>

#include "runtime/dsm/policy/fetcher.hpp"
#include "runtime/dsm/policy/turns.hpp"
#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// Sees each faulting thread through to the end of its access.
///
/// The page that a thread waited for is pinned until the thread has run for a moment. One access can need two
/// pages, so a thread that faults on a higher page keeps its pin on the last one. Pins are thus always taken
/// in rising order, and no circle of hosts can wait for each other.
class Faults {
public:
    /// A thread that has not run by then may be stopped, and others must not wait for it.
    static constexpr Duration kLongestPin = 10ms;

    /// A pin lasts for `pin_time` after its thread has begun to run.
    Faults(Platform& platform, Timers& timers, HostedSegments& segments, Turns& turns, Fetcher& fetcher,
           Duration pin_time)
        : platform_(platform),
          timers_(timers),
          segments_(segments),
          turns_(turns),
          fetcher_(fetcher),
          pin_time_(pin_time) {}

    /// The segment has pages. The fault replaces the thread's last one, from which a signal has woken it.
    void take(HostedSegment& segment, LocalRank rank, const Fault& fault);
    /// While it is set, faults that would ask for a page wait.
    void hold_misses(bool hold);
    void note_contested(Id segment, Run pages);
    /// Unpins those of the pages that their threads have had for long enough.
    void end_spent_pins(Id segment, Run pages);
    /// Has the platform watch the threads that have begun to wait since the last call, and still do.
    void watch_new_waiters();
    void forget(const HostedSegment& segment, LocalRank rank);

    /// Whether a thread is stopped at a fault.
    bool anyone_waits() const { return waiting_ > 0 || !delayed_.empty(); }
    void list_waits(Time begun_before, std::vector<LongWait>& waits) const;
    bool still_waits(const LongWait& wait) const;

private:
    struct Pin {
        HostedSegment* segment = nullptr;
        std::uint64_t page = 0;
        Access level = Access::none;

        Place place() const { return {segment->plan.id, page * page_size()}; }
        bool is_contested() const { return segment && segment->pages->is_contested(page); }
    };

    struct Thread {
        Thread(Faults& faults, ThreadId own_id)
            : id(own_id), timer(faults.timers_, [this, &faults] { faults.review(*this); }) {}

        const ThreadId id;
        Fault fault;
        Pin pin, lower_pin;
        std::optional<Pages::Wait> wait; // for the page of `pin`
        bool watched = false;
        Time since{};                // it has waited, or was resumed
        Time running_since = kNever; // while not known
        Timer timer;
    };

    void retry_delayed(ThreadId id);
    static void resume(HostedSegment& segment, LocalRank rank, const Fault& fault, std::uint64_t page);
    void await_page(Thread& thread);
    void stop_waiting(Thread& thread);
    void unpin(const Thread& thread, Pin& pin);
    std::vector<Thread*> served_pinners(Id segment, Run pages);
    Time pins_spent(Thread& thread);
    Time pins_end(Thread& thread);
    void review(Thread& thread);

    Platform& platform_;
    Timers& timers_;
    HostedSegments& segments_;
    Turns& turns_;
    Fetcher& fetcher_;
    const Duration pin_time_;
    std::map<ThreadId, Thread> threads_; // that have faulted lately
    std::map<ThreadId, Fault> delayed_;
    std::set<std::pair<Place, ThreadId>> pins_;
    std::vector<ThreadId> new_waiters_;
    std::size_t waiting_ = 0;
    bool holds_misses_ = false;
};

} // namespace yasmin::runtime
