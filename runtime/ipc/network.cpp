#include "runtime/ipc/network.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "base/standard_streams.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/helper_threads.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

// An operation that follows a flush this closely is taken for part of a burst.
constexpr Duration kBurstGap = 5us;
// How often the network's thread looks in while the program's threads use the queues.
constexpr Duration kTick = 300us;
// While they go on polling, or it finds nothing to do, the tick is put off by ever more, since each move of a
// timer takes microseconds.
constexpr unsigned kMostTicksPutOff = 4;
// A quick poll may miss some things, so every so many is a full poll.
constexpr unsigned kQuickPollsPerPoll = 32;

/// The first is an eventfd, which is reset.
void sleep_on(std::span<pollfd> watched) {
    poll(watched.data(), watched.size(), -1);
    if (eventfd_t ignored; watched[0].revents) eventfd_read(watched[0].fd, &ignored);
}

} // namespace

bool Queue::flush_or_batch(bool first) {
    const NoCancellation no_cancellation;
    if (first && endpoint_->unflushed() < kBatch && last_flush_ != Time{} &&
        Clock::now() - last_flush_ < kBurstGap) {
        network_.tick_soon();
        return true;
    }
    endpoint_->flush();
    last_flush_ = Clock::now();
    return !endpoint_->congested();
}

std::size_t Queue::backlog(Node node) {
    const std::scoped_lock guard(latch_);
    return endpoint_->backlog(node);
}

bool Queue::has_room() {
    const std::scoped_lock guard(latch_);
    return !endpoint_->congested();
}

[[gnu::always_inline]] inline bool Queue::progress(bool thoroughly) {
    std::unique_lock guard(latch_, std::try_to_lock);
    if (!guard) return false;
    if (endpoint_->unflushed() > 0) endpoint_->flush();
    last_flush_ = {};
    thoroughly |= ++quick_polls_ > kQuickPollsPerPoll;
    if (thoroughly) quick_polls_ = 0;
    const bool received = thoroughly ? endpoint_->poll() : endpoint_->quick_poll();
    guard.unlock();
    if (received) network_.event_count_.notify();
    return received;
}

Network::Network(std::unique_ptr<Endpoint> endpoint, EventCount& event_count)
    : event_count_(event_count),
      main_(&queues_.emplace_back(*this, std::move(endpoint))),
      wake_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")),
      tick_timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "cannot create a timer")) {
    thread_ = start_helper_thread("yasmin-network", [this] { run_progress_thread(); });
}

void Network::close() {
    if (stopping_) return;
    const auto close_queue = [](Queue& queue) {
        const std::scoped_lock guard(queue.latch_);
        close_and_wait(*queue.endpoint_);
    };
    // Goodbyes go to other ranks' main queues, so this rank's is served until its other queues are closed.
    for (Queue* queue : all_queues()) {
        if (queue != main_) close_queue(*queue);
    }
    stopping_ = true;
    eventfd_write(wake_.get(), 1);
    thread_.join();
    close_queue(*main_);
}

Queue& Network::open_queue() {
    const NoCancellation no_cancellation;
    const std::scoped_lock guard(queues_mutex_, main_->latch_);
    const StandardStreamsGuard streams;
    Queue& queue = queues_.emplace_back(*this, main_->endpoint_->open_context());
    has_one_queue_ = false;
    eventfd_write(wake_.get(), 1);
    return queue;
}

std::vector<Queue*> Network::all_queues() {
    const std::scoped_lock guard(queues_mutex_);
    std::vector<Queue*> all;
    for (Queue& queue : queues_) all.push_back(&queue);
    return all;
}

void Network::start_ticking() {
    if (!ticking_.load(std::memory_order_relaxed) && !ticking_.exchange(true)) eventfd_write(wake_.get(), 1);
}

void Network::tick_soon() {
    start_ticking();
    if (ticks_put_off_.load(std::memory_order_relaxed) > 1) schedule_tick(Clock::now(), 0);
}

void Network::schedule_tick(Time now, unsigned put_off) {
    const Duration delay = kTick * std::max(put_off, 1U);
    const std::scoped_lock guard(tick_latch_);
    ticks_put_off_.store(put_off, std::memory_order_relaxed);
    tick_due_.store(now + delay, std::memory_order_relaxed);
    const itimerspec once{.it_value = to_timespec(delay)};
    timerfd_settime(tick_timer_.get(), 0, &once, nullptr);
}

/// The caller does all that the tick would, and moving it costs far less than being interrupted by it.
void Network::put_off_tick() {
    const Time now = Clock::now(), due = tick_due_.load(std::memory_order_relaxed);
    if (now < due && due - now < kTick / 6)
        schedule_tick(now, std::min(ticks_put_off_ + 1, kMostTicksPutOff));
}

bool Network::progress(Queue* queue, bool thoroughly, bool also_main) {
    if (!progressed_.load(std::memory_order_relaxed)) progressed_ = true;
    start_ticking();
    if (has_one_queue_.load(std::memory_order_relaxed)) put_off_tick();
    if (!queue || queue == main_) return main_->progress(thoroughly);
    const bool received = queue->progress(thoroughly);
    return (also_main && main_->progress(true)) || received;
}

void Network::hand_over() {
    const NoCancellation no_cancellation;
    if (progressed_.exchange(false)) eventfd_write(wake_.get(), 1);
}

bool Network::is_drained() {
    if (undrained_ > 0) return false;
    for (Queue* queue : all_queues()) queue->send([&](Endpoint& endpoint) { endpoint.drain(undrained_); });
    return undrained_ == 0;
}

bool Network::progress_all(bool& left_behind) {
    const std::scoped_lock guard(queues_mutex_);
    bool received = false;
    for (Queue& queue : queues_) {
        const std::unique_lock latch(queue.latch_, std::try_to_lock);
        left_behind |= !latch || queue.endpoint_->unflushed() > 0;
        if (latch) received |= queue.endpoint_->poll();
    }
    if (received) event_count_.notify();
    return received;
}

/// An epoll set around the endpoints' own would be told of every arrival, also while nobody sleeps on it.
void Network::sleep_until_needed() {
    std::vector<pollfd> watched{{.fd = wake_.get(), .events = POLLIN}};
    for (const Queue* queue : all_queues())
        watched.push_back({.fd = queue->endpoint_->descriptor(), .events = POLLIN});
    sleep_on(watched);
}

void Network::sleep_until_tick(unsigned put_off) {
    schedule_tick(Clock::now(), put_off);
    pollfd watched[] = {{.fd = wake_.get(), .events = POLLIN}, {.fd = tick_timer_.get(), .events = POLLIN}};
    sleep_on(watched);
}

void Network::run_progress_thread() {
    ask_for_prompt_wakeups();
    SpinBudget spin_budget(settings().spin / 4);
    for (unsigned idle_ticks = 0; !stopping_;) {
        // Whoever queues something after the look below finds the flag clear, and wakes this thread.
        const bool progressed = progressed_.exchange(false);
        if (!progressed) ticking_ = false;
        bool in_use = false;
        const bool received = progress_all(in_use);
        idle_ticks = received || in_use ? 0 : std::min(idle_ticks + 1, kMostTicksPutOff);
        if (progressed || (in_use && !received)) {
            ticking_ = true;
            sleep_until_tick(idle_ticks);
        } else {
            if (received) spin_budget.renew();
            if (!spin_budget.yield()) sleep_until_needed();
        }
    }
}

} // namespace yasmin::runtime
