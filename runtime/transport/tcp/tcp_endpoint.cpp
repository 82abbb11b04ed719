// Sending and polling. tcp_dialling.cpp and tcp_tending.cpp have the other parts of the class.
#include "runtime/transport/tcp/tcp_endpoint.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/settings/settings.hpp"
#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr std::uint64_t kListenerTag = 0, kTimerTag = 1; // a link's tag is its address
// Right after sending, the other side's own packet may be here already, and reading is the quickest way to
// it. Further reads would only take the socket's lock from the arrival that they wait for, which epoll does
// not.
constexpr unsigned kDirectLooks = 1;

} // namespace

TcpEndpoint::TcpEndpoint(Node self, std::uint32_t sibling)
    : PacketEndpoint(self, sibling),
      timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "cannot create a timer")) {
    poller_.add(timer_.get(), kTimerTag);
    if (sibling == 0) listener_ = listen_on(parse_port_range(settings().ports));
}

std::string TcpEndpoint::address() const { return std::to_string(port_of(listener_.get())); }

void TcpEndpoint::join(const AddressTable& address_table, Receiver& receiver) {
    address_table_ = &address_table;
    receiver_ = &receiver;
    if (listener_) poller_.add(listener_.get(), kListenerTag);
}

std::unique_ptr<Endpoint> TcpEndpoint::open_context() {
    auto sibling = std::make_unique<TcpEndpoint>(self_, ++siblings_opened_);
    sibling->join(*address_table_, *receiver_);
    return sibling;
}

void TcpEndpoint::meet(Peer& peer) {
    peer.links.leads = peer.sibling == 0 && (sibling_ != 0 || self_ < peer.node);
}

void TcpEndpoint::receive(Node from, const Message& message, Bytes payload) {
    if (message.kind != kStall) return receiver_->receive(from, message, payload);
    const std::string warning = stalls_.warning_about(body_of<Stall>(message), *address_table_);
    if (!warning.empty()) write_all(STDERR_FILENO, fmt::format("yasmin: warning: {}\n", warning));
}

[[gnu::always_inline]] inline void TcpEndpoint::transmit(Peer& peer) {
    if (peer.paths.empty()) start_dialling(peer);
    // A link that fails while writing is buried once polling has read what it still holds.
    peer.links.transmit();
    peer.active = true;
    if (!peer.watched) watch(peer);
}

void TcpEndpoint::flush() {
    if (unflushed_ > 0) direct_looks_ = kDirectLooks;
    flush_with([this](Peer& next) { transmit(next); });
}

[[gnu::always_inline]] inline bool TcpEndpoint::serve(Link& link) {
    if (!link.proven()) {
        link.shake_hands();
        if (link.proven()) adopt(link);
    }
    bool heard = false;
    if (Peer* other = &link == last_heard_ ? last_speaker_
                      : link.proven()      ? links_.at(&link).peer
                                           : nullptr) {
        heard = link.read(*other);
        if (heard) std::tie(last_heard_, last_speaker_) = std::pair(&link, other);
        if (link.nominated) other->links.follow(link);
        mark_for_flush(*other);
    }
    if (link.failure() && !heard) broken_.push_back(&link);
    return heard;
}

bool TcpEndpoint::poll() {
    bool heard = false, tick = false;
    for (const epoll_event& event : poller_.ready()) {
        heard |= event.data.u64 != kTimerTag;
        if (event.data.u64 == kListenerTag) {
            accept_callers();
        } else if (event.data.u64 == kTimerTag) {
            tick = true;
        } else {
            serve(*static_cast<Link*>(event.data.ptr));
        }
    }
    if (tick) tend_watched();
    flush();
    while (!broken_.empty()) bury_broken_links();
    return heard;
}

bool TcpEndpoint::quick_poll() {
    if (!last_heard_ || last_heard_->failure() || direct_looks_ == 0) return poll();
    --direct_looks_;
    const bool heard = serve(*last_heard_);
    flush();
    return heard;
}

bool TcpEndpoint::has_lost(Node node) const {
    const auto found = peers_.find(key_of(node, 0));
    return found != peers_.end() && (found->second.gone || found->second.other_side_has_left());
}

bool TcpEndpoint::closed() const {
    return std::all_of(peers_.begin(), peers_.end(), [](const auto& entry) {
        const Peer& other = entry.second;
        return other.has_parted() || (!other.may_dial() && other.links.all().empty());
    });
}

} // namespace yasmin::runtime::transport::tcp
