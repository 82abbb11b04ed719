#include "runtime/support/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/support/scheduling.hpp"
#include "runtime/support/stuck_latch.hpp"

namespace yasmin::runtime {
namespace {

struct LatchWatch {
    Duration patience;
    std::function<void()> look_into_it;
} const* latch_watch = nullptr;

} // namespace

void watch_for_stuck_latches(Duration patience, std::function<void()> look_into_it) {
    latch_watch = new LatchWatch{patience, std::move(look_into_it)};
}

void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) {
    const timespec until = to_timespec(deadline.time_since_epoch());
    syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, expected, deadline == kNever ? nullptr : &until, nullptr,
            FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(std::atomic<std::uint32_t>& word, int count) { syscall(SYS_futex, &word, FUTEX_WAKE, count); }

void Latch::contend() {
    for (int spin = 0; spin < 200; ++spin) {
        relax_cpu();
        if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
    }
    while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) {
        const Time deadline = latch_watch ? Clock::now() + latch_watch->patience : kNever;
        futex_wait(state_, kAwaited, deadline);
        if (latch_watch && Clock::now() >= deadline) latch_watch->look_into_it();
    }
}

void EventCount::wake() {
    count_.fetch_add(1);
    futex_wake(count_);
}

void EventCount::sleep(FunctionRef<bool()> done, Time deadline) {
    sleepers_.fetch_add(1);
    const std::uint32_t heard = count_.load();
    if (!done()) futex_wait(count_, heard, deadline);
    sleepers_.fetch_sub(1);
}

} // namespace yasmin::runtime
