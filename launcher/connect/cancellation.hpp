// Logins run on threads of their own and block. This is what bounds and interrupts their waits.
#pragma once

#include <poll.h>

#include <chrono>
#include <mutex>
#include <span>
#include <vector>

#include "base/fd.hpp"

namespace yasmin::connect {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

/// Thrown by a wait whose thread is no longer wanted. Not an Error: there is nobody to tell.
struct Cancelled {};

class Cancellation {
public:
    Cancellation();

    /// Ends every wait, present and future. Any thread may call this.
    void cancel();

    /// Waits for poll's `events` on `fd`. False at the deadline.
    bool wait(int fd, short events, Deadline deadline) const;
    /// The same for several, whose `revents` it sets.
    bool wait(std::span<pollfd> fds, Deadline deadline) const;
    void sleep(Clock::duration time) const { wait(-1, 0, Clock::now() + time); }

    /// While it lives, cancelling also shuts down a socket: for a library that blocks in `read`.
    class SocketGuard {
    public:
        SocketGuard(Cancellation& owner, int socket);
        SocketGuard(const SocketGuard&) = delete;
        ~SocketGuard();

    private:
        Cancellation& owner_;
        int socket_;
    };

private:
    Fd event_;
    std::mutex mutex_;
    bool cancelled_ = false;
    std::vector<int> sockets_;
};

} // namespace yasmin::connect
