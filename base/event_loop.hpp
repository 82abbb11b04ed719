// Owning wrappers around libuv. Everything here belongs to the loop's thread, except `post`.
// A watch or timer may be destroyed at any moment, even from its own callback, but before its loop.
#pragma once

#include <sys/signalfd.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <memory>

#include "base/fd.hpp"

namespace yasmin {

using Millis = std::chrono::milliseconds;

class EventLoop {
public:
    EventLoop();
    ~EventLoop();

    /// Dispatches events until `stop`. An exception from a callback ends it and is thrown from here.
    /// It may be called again afterwards.
    void run();
    void stop();

    /// Runs `task` on the loop's thread, after the current callback. Any thread may call this.
    void post(std::function<void()> task);

    /// Monotonic time.
    static Millis now();

    struct State;
    State& state() { return *state_; }

private:
    std::unique_ptr<State> state_;
};

namespace detail {
struct Handle;
struct CloseHandle {
    void operator()(Handle* handle) const;
};
using HandlePtr = std::unique_ptr<Handle, CloseHandle>;
} // namespace detail

/// Calls back for as long as a descriptor is ready. A hang-up or an error counts as ready.
/// Makes the descriptor non-blocking. It must be no regular file, have no other watch, and outlive this.
class FdWatch {
public:
    using Callback = std::function<void(bool readable, bool writable)>;

    FdWatch() = default;
    /// Starts out wanting to read.
    FdWatch(EventLoop& loop, int fd, Callback callback);

    /// Costs nothing when nothing changes.
    void want(bool read, bool write);
    explicit operator bool() const { return handle_ != nullptr; }

private:
    detail::HandlePtr handle_;
};

class Timer {
public:
    Timer() = default;
    /// Starts out stopped.
    Timer(EventLoop& loop, std::function<void()> callback);

    /// Both replace any earlier setting.
    void once(Millis delay);
    void every(Millis period);
    void stop();
    bool running() const;

private:
    detail::HandlePtr handle_;
};

/// Handles signals on the loop, and tells who sent them. They are blocked in this thread for as long as it
/// lives, and other threads must block them too, as those of `start_thread` do. Its callback must not destroy
/// it.
class SignalWatch {
public:
    using Callback = std::function<void(const signalfd_siginfo&)>;

    SignalWatch(EventLoop& loop, const sigset_t& signals, Callback callback);
    ~SignalWatch();

    /// Calls back at once for those that are pending.
    void drain();

private:
    bool read_one();

    Callback callback_;
    sigset_t mask_before_{};
    Fd descriptor_;
    FdWatch watch_;
};

/// Once armed, calls back when the events at hand are dealt with and before the loop sleeps:
/// the place to write in one go what many callbacks have queued.
class Deferred {
public:
    Deferred() = default;
    Deferred(EventLoop& loop, std::function<void()> callback);

    void arm();

private:
    detail::HandlePtr handle_;
};

} // namespace yasmin
