#include "runtime/posts/flush_timer.hpp"

#include "runtime/support/cancellation.hpp"
#include "runtime/support/helper_threads.hpp"

namespace yasmin::runtime {
namespace {

constexpr Duration kTick = 1ms;

} // namespace

bool FlushTimer::arm() {
    if (state_ != kIdle) return false;
    const NoCancellation no_cancellation;
    const std::scoped_lock guard(thread_mutex_);
    if (std::uint32_t idle = kIdle; !state_.compare_exchange_strong(idle, kArmed)) return false;
    if (!thread_.joinable()) thread_ = start_helper_thread("yasmin-posts", [this] { run(); });
    futex_wake(state_);
    return true;
}

void FlushTimer::stop() {
    const std::scoped_lock guard(thread_mutex_);
    state_ = kStopped;
    if (!thread_.joinable()) return;
    futex_wake(state_);
    thread_.join();
}

bool FlushTimer::tick_later() {
    const Time due = Clock::now() + kTick;
    for (std::uint32_t state = 0; (state = state_) != kStopped;) {
        if (Clock::now() >= due) return tick_();
        futex_wait(state_, state, due);
    }
    return false;
}

void FlushTimer::run() {
    while (state_ != kStopped) {
        if (tick_later()) continue;
        std::uint32_t expected = kArmed;
        if (!state_.compare_exchange_strong(expected, kIdle)) continue;
        disarmed_();
        if (tick_later()) state_.compare_exchange_strong(expected = kIdle, kArmed);
        while (state_ == kIdle) futex_wait(state_, kIdle);
    }
}

} // namespace yasmin::runtime
