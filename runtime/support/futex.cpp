#include "runtime/support/futex.hpp"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/support/cancellation.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

/// Only the system call can be interrupted by a cancellation. Out of line, since unwinding from an arbitrary
/// instruction works only in a frame with nothing to destroy.
[[gnu::noinline]] void wait_cancellably(std::atomic<std::uint32_t>& word, std::uint32_t expected,
                                        Time deadline) {
    int before = 0;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &before);
    futex_wait(word, expected, deadline);
    pthread_setcanceltype(before, nullptr);
    // The signal that cancels may be on its way still, and glibc would obey it in any later system call, even
    // with cancellation disabled. A cancellation point of glibc's own waits for it.
    poll(nullptr, 0, 0);
}

} // namespace

void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) {
    const timespec until = to_timespec(deadline.time_since_epoch());
    syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, expected, deadline == kNever ? nullptr : &until, nullptr,
            FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(std::atomic<std::uint32_t>& word, int count) { syscall(SYS_futex, &word, FUTEX_WAKE, count); }

bool Latch::try_lock_briefly() {
    for (int spin = 0; spin < 200; ++spin) {
        relax_cpu();
        if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return true;
    }
    return false;
}

void Latch::contend() {
    if (try_lock_briefly()) return;
    while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) futex_wait(state_, kAwaited);
}

void EventCount::wake() {
    count_.fetch_add(1);
    futex_wake(count_);
}

void EventCount::sleep(FunctionRef<bool()> done, Time deadline, bool cancellable) {
    const std::uint32_t seen = prepare_wait();
    const AtExit awake{[&] { end_wait(); }};
    if (!done()) (cancellable ? wait_cancellably : futex_wait)(count_, seen, deadline);
}

} // namespace yasmin::runtime
