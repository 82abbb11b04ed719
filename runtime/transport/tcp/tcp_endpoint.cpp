// Sending and polling. tcp_connecting.cpp and tcp_monitoring.cpp have the other parts of the class.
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
constexpr unsigned kDirectReads = 1;

} // namespace

TcpEndpoint::TcpEndpoint(Node self, std::uint32_t context)
    : PacketEndpoint(self, context),
      timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "cannot create a timer")) {
    poller_.add(timer_.get(), kTimerTag);
    if (context == 0) listener_ = listen_on(parse_port_range(settings().ports));
}

std::string TcpEndpoint::address() const { return std::to_string(port_of(listener_.get())); }

void TcpEndpoint::join(const AddressTable& address_table, Receiver& receiver) {
    address_table_ = &address_table;
    receiver_ = &receiver;
    if (listener_) poller_.add(listener_.get(), kListenerTag);
}

std::unique_ptr<Endpoint> TcpEndpoint::open_context() {
    auto context = std::make_unique<TcpEndpoint>(self_, ++contexts_opened_);
    context->join(*address_table_, *receiver_);
    return context;
}

void TcpEndpoint::init_peer(Peer& peer) {
    peer.links.chooses_primary = peer.context == 0 && (context_ != 0 || self_ < peer.node);
}

void TcpEndpoint::receive(Node from, const Message& message, Bytes payload) {
    if (message.kind != kStall) return receiver_->receive(from, message, payload);
    const std::string warning = stalls_.warning_about(body_of<Stall>(message), *address_table_);
    if (!warning.empty()) write_all(STDERR_FILENO, fmt::format("yasmin: warning: {}\n", warning));
}

[[gnu::always_inline]] inline void TcpEndpoint::transmit(Peer& peer) {
    if (peer.paths.empty()) start_connecting(peer);
    // A link that fails while writing is removed once polling has read what it still holds.
    peer.links.transmit();
    peer.active = true;
    if (!peer.watched) watch(peer);
}

void TcpEndpoint::flush() {
    if (unflushed_ > 0) direct_reads_ = kDirectReads;
    flush_with([this](Peer& next) { transmit(next); });
}

[[gnu::always_inline]] inline bool TcpEndpoint::progress_link(Link& link) {
    if (!link.authenticated()) {
        link.continue_handshake();
        if (link.authenticated()) activate(link);
    }
    bool progressed = false;
    if (Peer* other = &link == last_read_link_ ? last_read_peer_
                      : link.authenticated()   ? links_.at(&link).peer
                                               : nullptr) {
        progressed = link.read(*other);
        if (progressed) std::tie(last_read_link_, last_read_peer_) = std::pair(&link, other);
        if (link.primary_requested) other->links.adopt_primary(link);
        mark_for_flush(*other);
    }
    if (link.failure() && !progressed) broken_.push_back(&link);
    return progressed;
}

bool TcpEndpoint::poll() {
    bool progressed = false, tick = false;
    for (const epoll_event& event : poller_.ready()) {
        progressed |= event.data.u64 != kTimerTag;
        if (event.data.u64 == kListenerTag) {
            accept_connections();
        } else if (event.data.u64 == kTimerTag) {
            tick = true;
        } else {
            progress_link(*static_cast<Link*>(event.data.ptr));
        }
    }
    if (tick) check_watched();
    flush();
    while (!broken_.empty()) remove_broken_links();
    return progressed;
}

bool TcpEndpoint::quick_poll() {
    if (!last_read_link_ || last_read_link_->failure() || direct_reads_ == 0) return poll();
    --direct_reads_;
    const bool progressed = progress_link(*last_read_link_);
    flush();
    return progressed;
}

bool TcpEndpoint::has_lost(Node node) const {
    const auto found = peers_.find(key_of(node, 0));
    return found != peers_.end() && (found->second.gone || found->second.has_disconnected());
}

bool TcpEndpoint::closed() const {
    return std::all_of(peers_.begin(), peers_.end(), [](const auto& entry) {
        const Peer& other = entry.second;
        return other.is_closed() || (!other.may_connect() && other.links.all().empty());
    });
}

} // namespace yasmin::runtime::transport::tcp
