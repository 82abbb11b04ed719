// Queueing, sending and polling. tcp_dialling.cpp has the half that makes and loses links.
#include "runtime/transport/tcp/tcp_endpoint.hpp"

#include <sodium.h>
#include <sys/timerfd.h>

#include <algorithm>

#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::tcp {
namespace {

constexpr std::uint64_t kListenerTag = 0, kTimerTag = 1; // a link's tag is its address
constexpr std::size_t kMostBacklog = 4 << 20;
constexpr std::size_t kMostRepliesAwaited = 16 << 10;

} // namespace

TcpEndpoint::TcpEndpoint(Node self, std::uint32_t sibling)
    : self_(self),
      sibling_(sibling),
      timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "cannot create a timer")) {
    if (sodium_init() < 0) fail("cannot start libsodium");
    poller_.add(timer_.get(), kTimerTag);
    if (sibling == 0) listener_ = listen_on_any_port();
}

std::string TcpEndpoint::card() const { return std::to_string(port_of(listener_.get())); }

void TcpEndpoint::join(const Roster& roster, Receiver& receiver) {
    roster_ = &roster;
    receiver_ = &receiver;
    if (listener_) poller_.add(listener_.get(), kListenerTag);
}

std::unique_ptr<Endpoint> TcpEndpoint::open_sibling() {
    auto sibling = std::make_unique<TcpEndpoint>(self_, ++siblings_opened_);
    sibling->join(*roster_, *receiver_);
    return sibling;
}

TcpEndpoint::Peer& TcpEndpoint::peer(Node node, std::uint32_t sibling) {
    const std::uint64_t key = std::uint64_t{sibling} << 32 | node;
    Peer& found = peers_.try_emplace(key, node, pool_, exposed_, *receiver_).first->second;
    found.key = key;
    found.may_dial = sibling == 0;
    return found;
}

void TcpEndpoint::mark_for_flush(Peer& peer) {
    if (!std::exchange(peer.to_flush, true)) to_flush_.push_back(&peer);
}

TcpEndpoint::Peer& TcpEndpoint::queue_to(Node node, std::size_t bytes) {
    if (!last_addressed_ || last_addressed_->node != node) last_addressed_ = &peer(node);
    mark_for_flush(*last_addressed_);
    unflushed_ += sizeof(Message) + bytes;
    return *last_addressed_;
}

TcpEndpoint::Peer& TcpEndpoint::operate_on(Node node, std::size_t bytes) {
    Peer& target = queue_to(node, bytes);
    if (!std::exchange(target.to_drain, true)) to_drain_.push_back(&target);
    return target;
}

std::byte* TcpEndpoint::compose(Node to, const Message& message) {
    return queue_to(to, message.size).stream.append(message);
}

void TcpEndpoint::put(Node to, Place place, Bytes source) {
    operate_on(to, source.size()).put(place, source);
}

void TcpEndpoint::get(Node from, Place place, std::span<std::byte> destination, Pending* pending) {
    operate_on(from, destination.size()).get(place, destination, pending);
}

void TcpEndpoint::atomic(Node at, Place place, const Atomic& atomic, void* result, Pending* pending) {
    operate_on(at, sizeof atomic).atomic(place, atomic, result, pending);
}

void TcpEndpoint::drain(Node node, Pending& pending) {
    if (peer(node).drain(pending)) queue_to(node, 0);
}

void TcpEndpoint::drain(Pending& pending) {
    std::erase_if(to_drain_, [&](Peer* target) {
        target->to_drain = target->drain(pending);
        if (target->to_drain) queue_to(target->node, 0);
        return !target->to_drain;
    });
}

bool TcpEndpoint::congested() const {
    const auto is_behind = [](const Peer* target) {
        return !target->gone &&
               (target->stream.backlog() > kMostBacklog || target->replies_awaited() > kMostRepliesAwaited);
    };
    return (last_addressed_ && is_behind(last_addressed_)) ||
           std::any_of(to_drain_.begin(), to_drain_.end(), is_behind);
}

void TcpEndpoint::transmit(Peer& peer) {
    if (peer.gone) return;
    if (peer.links.empty()) {
        if (peer.may_dial && peer.unreachable_since == Time{}) dial_every_path(peer);
        return;
    }
    Link& link = *peer.links.front();
    if (!link.proven()) return;
    while (link.finish_writing()) {
        std::optional<Stream::Departure> departure = peer.stream.next_departure();
        if (!departure) return;
        link.write(std::move(*departure));
    }
    // A link that fails while writing is buried once polling has read what it still holds.
}

void TcpEndpoint::flush() {
    while (!to_flush_.empty()) {
        Peer& next = *to_flush_.back();
        to_flush_.pop_back();
        next.to_flush = false;
        transmit(next);
    }
    unflushed_ = 0;
}

bool TcpEndpoint::serve(Link& link) {
    if (!link.proven()) {
        link.shake_hands();
        if (link.proven()) adopt(link);
    }
    bool heard = false;
    if (Peer* other = link.proven() ? links_.at(&link).peer : nullptr) {
        heard = link.read(*other);
        if (heard) last_heard_ = &link;
        if (link.finish_writing()) mark_for_flush(*other);
    }
    if (link.failure() && !heard) broken_.push_back(&link);
    return heard;
}

bool TcpEndpoint::poll() {
    const auto events = poller_.ready();
    for (const epoll_event& event : events) {
        if (event.data.u64 == kListenerTag) {
            accept_callers();
        } else if (event.data.u64 == kTimerTag) {
            redial();
        } else {
            serve(*static_cast<Link*>(event.data.ptr));
        }
    }
    flush();
    if (!broken_.empty()) bury_broken_links();
    return !events.empty();
}

bool TcpEndpoint::glance() {
    if (!last_heard_ || last_heard_->failure()) return poll();
    const bool heard = serve(*last_heard_);
    flush();
    return heard;
}

void TcpEndpoint::close() {
    closing_ = true;
    for (auto& [key, other] : peers_) {
        other.say_farewell();
        mark_for_flush(other);
    }
    flush();
}

bool TcpEndpoint::closed() const {
    return std::all_of(peers_.begin(), peers_.end(), [](const auto& entry) {
        const Peer& other = entry.second;
        return other.gone || other.other_side_has_left() || other.stream.idle() ||
               (!other.may_dial && other.links.empty());
    });
}

} // namespace yasmin::runtime::tcp
