#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

/// A thread that calls `tick` every millisecond for as long as that returns true, and then sleeps until it is
/// armed again. It starts when it is first armed.
class FlushTimer {
public:
    /// `disarmed` must have every thread that adds work call `arm` afterwards. One more tick follows it, so
    /// those threads need no fence between adding their work and looking whether they must.
    FlushTimer(std::function<bool()> tick, std::function<void()> disarmed)
        : tick_(std::move(tick)), disarmed_(std::move(disarmed)) {}
    ~FlushTimer() { stop(); }

    /// True unless it was armed already.
    bool arm();
    /// For good.
    void stop();

private:
    void run();
    bool tick_later();

    static constexpr std::uint32_t kIdle = 0, kArmed = 1, kStopped = 2;

    const std::function<bool()> tick_;
    const std::function<void()> disarmed_;
    std::atomic<std::uint32_t> state_ = kIdle;
    std::mutex thread_mutex_;
    std::thread thread_;
};

} // namespace yasmin::runtime
