// What a rank tells the profiler. Unless the job is being profiled, each probe is one test of a pointer.
//
// Totals are exact. Finding the program's line costs microseconds, so it is done for every long wait and
// for a weighted sample of the other calls.
#pragma once

#include <atomic>

#include "runtime/profile/activity.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::profile {

struct RankTrace;

/// Between this rank and memory whose home is `peer`, on another host.
struct Transfer {
    Activity activity;
    std::uint32_t peer;
    runtime::Id segment;
    std::size_t bytes;
};

namespace detail {

[[gnu::visibility("hidden")]] extern std::atomic<RankTrace*> own_trace;

inline bool is_on() { return __builtin_expect(own_trace.load(std::memory_order_relaxed) != nullptr, 0); }

// Not cold, or GCC takes all that follows the call for cold too.
bool begin(Activity activity, runtime::Place subject);
[[gnu::cold]] bool begin(const Transfer& transfer);
[[gnu::cold]] void end();
[[gnu::cold]] void count(const Transfer& transfer);
[[gnu::cold]] void publish_wait();
[[gnu::cold]] void set_caller(const void* return_address);

} // namespace detail

/// `trace` must stay mapped for good, since other threads may be using it.
void start_recording(RankTrace& trace);
void stop_recording();
/// In a forked child.
inline void forget_recording() { detail::own_trace = nullptr; }

/// The time for which it lives is spent waiting. The outermost one of a thread gets all of it.
class Wait {
public:
    /// `subject` is a lock, or only a group.
    [[gnu::always_inline]] explicit Wait(Activity activity, runtime::Place subject = {})
        : timed_(detail::is_on() && detail::begin(activity, subject)) {}
    [[gnu::always_inline]] explicit Wait(const Transfer& transfer)
        : timed_(detail::is_on() && detail::begin(Transfer(transfer))) {}
    Wait(const Wait&) = delete;
    [[gnu::always_inline]] ~Wait() {
        if (timed_) detail::end();
    }

private:
    const bool timed_;
};

/// For a transfer that nobody waits for.
[[gnu::always_inline]] inline void note(const Transfer& transfer) {
    if (detail::is_on()) detail::count(Transfer(transfer));
}

/// Call before sleeping, so that the wait is known even if the rank is killed in it.
inline void note_sleep() {
    if (detail::is_on()) detail::publish_wait();
}

void note_segment(runtime::Id id, const void* base, std::size_t size, int kind, bool is_heap);

/// While it lives, page faults within the library belong to the program's line at `return_address`.
class CallerScope {
public:
    [[gnu::always_inline]] explicit CallerScope(const void* return_address) {
        if (detail::is_on()) detail::set_caller(return_address);
    }
    CallerScope(const CallerScope&) = delete;
    [[gnu::always_inline]] ~CallerScope() {
        if (detail::is_on()) detail::set_caller(nullptr);
    }
};

} // namespace yasmin::profile
