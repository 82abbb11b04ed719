#include "runtime/support/poller.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::uint64_t kTimerTag = UINT64_MAX;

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

/// epoll_wait counts in milliseconds, which is too coarse for a deadline. Setting a timer takes microseconds,
/// so one that is set for earlier is left alone.
void Poller::wake_by(Time deadline) {
    if (deadline >= timer_due_) return;
    if (!timer_) {
        timer_.reset(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "cannot create a timer"));
        add(timer_.get(), kTimerTag, EPOLLIN | EPOLLET);
    }
    const itimerspec when{.it_value = to_timespec(deadline.time_since_epoch())};
    checked(timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &when, nullptr), "cannot set a timer");
    timer_due_ = deadline;
}

std::span<const epoll_event> Poller::wait(Time deadline) {
    const bool sleeps = deadline != Time{} && deadline > Clock::now();
    if (sleeps) wake_by(deadline);
    // The C library's call is a cancellation point, which costs a polling thread two atomics a turn.
    const int count =
        syscall(SYS_epoll_pwait, set_.get(), events_.data(), events_.size(), sleeps ? -1 : 0, nullptr, 0);
    const auto all = std::span(events_).first(std::max(count, 0));
    const auto end = std::remove_if(all.begin(), all.end(),
                                    [](const epoll_event& event) { return event.data.u64 == kTimerTag; });
    if (end != all.end()) timer_due_ = kNever;
    return {all.begin(), end};
}

bool await_readable(int fd, Time deadline) {
    pollfd watch{.fd = fd, .events = POLLIN};
    const timespec left = to_timespec(std::max<Duration>(deadline - Clock::now(), 0ns));
    return ppoll(&watch, 1, deadline == kNever ? nullptr : &left, nullptr) > 0;
}

} // namespace yasmin::runtime
