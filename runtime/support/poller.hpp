#pragma once

#include <sys/epoll.h>

#include <array>

#include "base/fd.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Owns an epoll set. Each descriptor is reported by the tag that it was added with.
class Poller {
public:
    Poller();

    void add(int fd, std::uint64_t tag, std::uint32_t events = EPOLLIN);
    void change(int fd, std::uint64_t tag, std::uint32_t events);
    /// Closing is not enough while a forked child holds a copy of the descriptor.
    void remove(int fd);

    /// What is ready, after sleeping until something is, or until `deadline` at the latest. Valid until the
    /// next call.
    std::span<const epoll_event> wait(Time deadline);
    std::span<const epoll_event> ready() { return wait(Time{}); }

    /// Readable while anything in the set is ready.
    int descriptor() const { return set_.get(); }

private:
    void wake_by(Time deadline);

    Fd set_, timer_;
    Time timer_due_ = kNever;
    std::array<epoll_event, 64> events_{};
};

/// Sleeps until `fd` is readable or `deadline`, and tells which.
bool await_readable(int fd, Time deadline);

} // namespace yasmin::runtime
