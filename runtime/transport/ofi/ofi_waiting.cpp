// The part of OfiEndpoint that polls, lets its thread sleep, and looks after peers that do not answer.
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "runtime/settings/settings.hpp"
#include "runtime/support/scheduling.hpp"
#include "runtime/transport/ofi/ofi_endpoint.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr Duration kTick = 1s, kClosingTick = 10ms;
// How long a thread sleeps while the provider may have work that its descriptor does not announce.
constexpr Duration kNap = 500us;
// After this many glances in vain, each also looks whether the provider is serving peers by itself. A thread
// that went to sleep meanwhile would have to be woken for each of their operations.
constexpr unsigned kTrustedGlances = 48;

} // namespace

bool OfiEndpoint::quick_poll() {
    stay_awake();
    const bool stirring = ++idle_quick_polls_ > kTrustedGlances && fabric_.is_stirring();
    const bool heard = make_progress() || stirring;
    if (heard) idle_quick_polls_ = 0;
    return heard;
}

bool OfiEndpoint::make_progress() {
    if (process_is_ending()) return false;
    const bool heard = fabric_.progress(*this);
    for (Peer* other : blocked_) {
        other->blocked = false;
        mark_for_flush(*other);
    }
    blocked_.clear();
    flush();
    return heard;
}

bool OfiEndpoint::poll() {
    const Time now = Clock::now();
    bool heard = false;
    if (rest_ != Rest::none || idle_polls_ > 0 || now >= next_look_) {
        next_look_ = now + kNap;
        for (const epoll_event& event : poller_.ready()) {
            if (event.data.u64 == kTcp) tcp_->poll();
            heard |= event.data.u64 == kProvider; // a peer's read or write has no completion here
        }
    }
    if (now >= next_tick_) tick(now);
    if (make_progress() || heard) {
        stay_awake();
        return true;
    }
    // A thread that glances between its polls is not about to sleep.
    if (++idle_polls_ > 1 || !blocked_.empty()) prepare_to_sleep(now);
    return false;
}

void OfiEndpoint::stay_awake() {
    idle_polls_ = 0;
    set_rest(Rest::none);
}

/// The provider's descriptor is watched only for sleeping, since every arrival would pay for passing the news
/// up through the nested epoll sets.
void OfiEndpoint::set_rest(Rest rest) {
    const Rest before = std::exchange(rest_, rest);
    if (before == rest) return;
    eventfd_t ignored;
    if (before == Rest::none) eventfd_read(wakeful_.get(), &ignored);
    if (rest == Rest::none) eventfd_write(wakeful_.get(), 1);
    if (before == Rest::sleep) poller_.remove(fabric_.descriptor());
    if (rest == Rest::sleep) poller_.add(fabric_.descriptor(), kProvider);
}

void OfiEndpoint::prepare_to_sleep(Time now) {
    set_rest(process_is_ending() ? Rest::nap : fabric_.ask_to_rest());
    if (rest_ == Rest::none) return;
    const bool naps = rest_ == Rest::nap || under_way_ > 0 || !blocked_.empty();
    const Time wake = naps ? now + kNap : watched_.empty() ? kNever : next_tick_;
    if (timer_set_to_ > now && timer_set_to_ <= wake) return;
    timer_set_to_ = wake;
    const itimerspec times{.it_value = wake == kNever ? timespec{} : to_timespec(wake.time_since_epoch())};
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &times, nullptr);
}

void OfiEndpoint::tick(Time now) {
    next_tick_ = now + (closing_ ? kClosingTick : kTick);
    for (Peer* other : std::exchange(watched_, {})) {
        Peer::Vigil& vigil = other->vigil;
        const std::uint64_t progress = other->stream.acknowledged() + vigil.completions;
        if (std::exchange(vigil.progress, progress) != progress) vigil.still_ticks = vigil.answers = 0;
        if (other->sibling != 0 && other->other_side_has_left()) {
            // Its farewell has had a tick to be acknowledged.
            if (vigil.still_ticks++ > 0 && other->sends == 0) {
                forget_sibling(*other);
                continue;
            }
        } else if (other->sibling != 0 || other->gone || other->other_side_has_left() || other->idle()) {
            other->watched = false;
            continue;
        } else {
            ask_after(*other);
        }
        watched_.push_back(other);
    }
    tcp_->flush();
}

void OfiEndpoint::forget_sibling(Peer& peer) {
    fabric_.remove_address(peer.address);
    std::erase(blocked_, &peer);
    if (sender_ == &peer) sender_ = nullptr;
    forget(peer);
}

/// A peer that is stopped answers over neither network, and is waited for. One that has ended or vanished
/// is reported by the TCP endpoint. What is left is one that answers over TCP alone.
void OfiEndpoint::ask_after(Peer& peer) {
    Peer::Vigil& vigil = peer.vigil;
    if (tcp_->has_lost(peer.node)) {
        peer.gone = true;
    } else if (vigil.still_ticks++ == 0) {
        peer.stream.ask_for_acknowledgement();
        mark_for_flush(peer);
    } else if (vigil.ping == 0) {
        if (!closing_ && ++vigil.answers * kTick > settings().link_timeout)
            return give_up(peer, "it answers over TCP but not through libfabric; try YASMIN_TRANSPORT=tcp");
        tcp_->ping(peer.node, vigil.ping);
    }
}

void OfiEndpoint::give_up(Peer& peer, std::string_view reason) {
    if (!std::exchange(peer.gone, true) && peer.sibling == 0 && !peer.other_side_has_left())
        lost(peer.node, reason);
}

void OfiEndpoint::close() {
    tcp_->close();
    next_tick_ = Clock::now() + kClosingTick;
    say_farewells();
}

bool OfiEndpoint::closed() const {
    return tcp_->closed() && std::all_of(peers_.begin(), peers_.end(), [](const auto& entry) {
               return entry.second.has_parted() || entry.second.sibling != 0;
           });
}

} // namespace yasmin::runtime::transport::ofi
