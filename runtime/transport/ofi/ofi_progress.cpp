// The part of OfiEndpoint that polls, and lets its thread sleep.
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "runtime/support/scheduling.hpp"
#include "runtime/transport/ofi/ofi_endpoint.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

// How long a thread sleeps while the provider may have work that its descriptor does not announce.
constexpr Duration kPollInterval = 500us;
// After this many quick polls in vain, each also checks whether the provider is serving peers by itself. A
// thread that went to sleep meanwhile would have to be woken for each of their operations.
constexpr unsigned kPollsBeforeActivityCheck = 48;

} // namespace

bool OfiEndpoint::quick_poll() {
    keep_polling();
    const bool active = ++idle_quick_polls_ > kPollsBeforeActivityCheck && fabric_.has_new_activity();
    const bool progressed = make_progress() || active;
    if (progressed) idle_quick_polls_ = 0;
    return progressed;
}

bool OfiEndpoint::make_progress() {
    if (process_is_ending()) return false;
    const bool progressed = fabric_.progress(*this);
    for (Peer* other : blocked_) {
        other->blocked = false;
        mark_for_flush(*other);
    }
    blocked_.clear();
    flush();
    return progressed;
}

bool OfiEndpoint::poll() {
    const Time now = Clock::now();
    bool progressed = false;
    if (wait_mode_ != WaitMode::busy || idle_polls_ > 0 || now >= next_epoll_) {
        next_epoll_ = now + kPollInterval;
        for (const epoll_event& event : poller_.ready()) {
            if (event.data.u64 == kTcp) tcp_->poll();
            progressed |= event.data.u64 == kProvider; // a peer's read or write has no completion here
        }
    }
    if (now >= next_tick_) tick(now);
    if (make_progress() || progressed) {
        keep_polling();
        return true;
    }
    // A thread that makes quick polls between its polls is not about to sleep.
    if (++idle_polls_ > 1 || !blocked_.empty()) prepare_to_sleep(now);
    return false;
}

void OfiEndpoint::keep_polling() {
    idle_polls_ = 0;
    set_wait_mode(WaitMode::busy);
}

/// The provider's descriptor is watched only for sleeping, since every arrival would pay for passing its
/// event up through the nested epoll sets.
void OfiEndpoint::set_wait_mode(WaitMode mode) {
    const WaitMode before = std::exchange(wait_mode_, mode);
    if (before == mode) return;
    eventfd_t ignored;
    if (before == WaitMode::busy) eventfd_read(busy_event_.get(), &ignored);
    if (mode == WaitMode::busy) eventfd_write(busy_event_.get(), 1);
    if (before == WaitMode::sleep) poller_.remove(fabric_.descriptor());
    if (mode == WaitMode::sleep) poller_.add(fabric_.descriptor(), kProvider);
}

void OfiEndpoint::prepare_to_sleep(Time now) {
    set_wait_mode(process_is_ending() ? WaitMode::timed : fabric_.try_wait());
    if (wait_mode_ == WaitMode::busy) return;
    const bool is_timed = wait_mode_ == WaitMode::timed || in_flight_ > 0 || !blocked_.empty();
    const Time wake = is_timed ? now + kPollInterval : watched_.empty() ? kNever : next_tick_;
    if (timer_set_to_ > now && timer_set_to_ <= wake) return;
    timer_set_to_ = wake;
    const itimerspec times{.it_value = wake == kNever ? timespec{} : to_timespec(wake.time_since_epoch())};
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &times, nullptr);
}

void OfiEndpoint::close() {
    tcp_->close();
    next_tick_ = Clock::now() + kClosingTick;
    disconnect_all();
}

bool OfiEndpoint::closed() const {
    return tcp_->closed() && std::all_of(peers_.begin(), peers_.end(), [](const auto& entry) {
               return entry.second.is_closed() || entry.second.context != 0;
           });
}

} // namespace yasmin::runtime::transport::ofi
