#include "runtime/support/poller.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

void control(int set, int operation, int fd, std::uint64_t tag, std::uint32_t events) {
    epoll_event event{.events = events, .data = {.u64 = tag}};
    checked(epoll_ctl(set, operation, fd, &event), "cannot watch a descriptor");
}

} // namespace

Poller::Poller() : set_(checked(epoll_create1(EPOLL_CLOEXEC), "cannot create an epoll set")) {}

void Poller::add(int fd, std::uint64_t tag, std::uint32_t events) {
    control(set_.get(), EPOLL_CTL_ADD, fd, tag, events);
}

void Poller::change(int fd, std::uint64_t tag, std::uint32_t events) {
    control(set_.get(), EPOLL_CTL_MOD, fd, tag, events);
}

void Poller::remove(int fd) { epoll_ctl(set_.get(), EPOLL_CTL_DEL, fd, nullptr); }

std::span<const epoll_event> Poller::wait(Time deadline) {
    // epoll_wait counts in milliseconds, which is too coarse for a deadline.
    if (deadline != Time{} && deadline != kNever && !await_readable(set_.get(), deadline)) return {};
    // The C library's call is a cancellation point, which costs a polling thread two atomics a turn.
    const int count = syscall(SYS_epoll_pwait, set_.get(), events_.data(), events_.size(),
                              deadline == kNever ? -1 : 0, nullptr, 0);
    return std::span(events_).first(std::max(count, 0));
}

bool await_readable(int fd, Time deadline) {
    pollfd watch{.fd = fd, .events = POLLIN};
    const timespec left = to_timespec(std::max<Duration>(deadline - Clock::now(), 0ns));
    return ppoll(&watch, 1, deadline == kNever ? nullptr : &left, nullptr) > 0;
}

} // namespace yasmin::runtime
