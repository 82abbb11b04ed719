// Sleeping and waking on words of memory. These types work between processes, and all zeroes is ready to use.
#pragma once

#include <atomic>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Sleeps while `word` holds `expected`, until woken or `deadline`. May return early.
void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline = kNever);
void futex_wake(std::atomic<std::uint32_t>& word, int count = INT32_MAX);

inline void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

/// Guards short stretches of the runtime's own state. Not fair.
class Latch {
public:
    bool try_lock() {
        std::uint32_t expected = kFree;
        return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
    }
    /// Spins for as long as a holder that is running would keep it.
    bool try_lock_briefly();
    void lock() {
        if (!try_lock()) contend();
    }
    void unlock() {
        if (state_.exchange(kFree, std::memory_order_release) == kAwaited) futex_wake(state_, 1);
    }

private:
    static constexpr std::uint32_t kFree = 0, kHeld = 1, kAwaited = 2;
    void contend();

    std::atomic<std::uint32_t> state_{kFree};
};

/// Wakes those who sleep until some condition holds; costs one load while nobody does.
class EventCount {
public:
    /// Call after making the condition true.
    void notify() {
        std::atomic_thread_fence(std::memory_order_seq_cst);
        if (has_sleepers()) wake();
    }
    /// For a caller that has already issued a full fence, or made the condition true with a seq_cst store.
    bool has_sleepers() const { return sleepers_.load() != 0; }
    void wake();

    /// For a sleeper: `prepare_wait`, look at the condition, sleep unless `has_moved_on`, and `end_wait`.
    std::uint32_t prepare_wait() { return sleepers_.fetch_add(1), count_.load(); }
    bool has_moved_on(std::uint32_t prepared) const { return count_.load() != prepared; }
    void end_wait() { sleepers_.fetch_sub(1); }

    /// Sleeps once, unless `done` already holds. If `cancellable`, the sleep is a cancellation point.
    void sleep(FunctionRef<bool()> done, Time deadline, bool cancellable = false);

private:
    std::atomic<std::uint32_t> count_{0}, sleepers_{0};
};

} // namespace yasmin::runtime
