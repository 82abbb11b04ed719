// Packets and RDMA operations. ofi_progress.cpp and ofi_recovery.cpp have the other parts of the class.
#include "runtime/transport/ofi/ofi_endpoint.hpp"

#include <sodium.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kReceiveBuffers = 16, kContextReceiveBuffers = 4;
constexpr std::size_t kMaxSends = 8; // in flight to one peer

/// What follows the first line.
std::string_view without_line(std::string_view text) {
    const std::size_t end = text.find('\n');
    return end == text.npos ? "" : text.substr(end + 1);
}

/// Shows that a packet is of this job, and gives nothing of the secret away.
std::uint64_t password_for(const Secret& secret) {
    constexpr unsigned char kPurpose[] = "fabric";
    unsigned char code[crypto_auth_BYTES];
    crypto_auth(code, kPurpose, sizeof kPurpose, secret.data());
    Bytes bytes = bytes_of(code);
    return take<std::uint64_t>(bytes);
}

} // namespace

OfiEndpoint::OfiEndpoint(Node self, const Provider& provider, std::uint32_t context)
    : PacketEndpoint(self, context),
      fabric_(provider, context == 0 ? kReceiveBuffers : kContextReceiveBuffers),
      tcp_(std::make_unique<tcp::TcpEndpoint>(self, context)),
      timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "cannot create a timer")),
      busy_event_(checked(eventfd(1, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd")) {
    poller_.add(timer_.get(), kOwn);
    poller_.add(busy_event_.get(), kOwn);
    poller_.add(tcp_->descriptor(), kTcp);
}

std::string OfiEndpoint::address() const {
    return tcp_->address() + '\n' + fabric_.provider().name() + '\n' + fabric_.name();
}

std::string_view OfiEndpoint::provider_in(std::string_view address) {
    const std::string_view rest = without_line(address);
    return rest.substr(0, rest.find('\n'));
}

void OfiEndpoint::join(const AddressTable& address_table, Receiver& receiver) {
    address_table_ = &address_table;
    receiver_ = &receiver;
    password_ = password_for(address_table.secret);
    tcp_->join(address_table, *this);
}

std::unique_ptr<Endpoint> OfiEndpoint::open_context() {
    auto context = std::make_unique<OfiEndpoint>(self_, fabric_.provider(), ++contexts_opened_);
    context->join(*address_table_, *receiver_);
    return context;
}

void OfiEndpoint::withdraw(Id segment) {
    windows_.withdraw(segment);
    const auto found = exposed_.find(segment);
    for (auto& [key, other] : peers_)
        other.forget(segment, found == exposed_.end() ? Bytes() : found->second);
    PacketEndpoint::withdraw(segment);
}

void OfiEndpoint::init_peer(Peer& peer) {
    peer.provider = &fabric_.provider();
    if (peer.context != 0) return;
    peer.address =
        fabric_.add_address(without_line(without_line(address_table_->nodes.at(peer.node).address)));
    if (!is_server(self_) || !is_server(peer.node)) return;
    tcp_->ping(peer.node, peer.liveness.ping); // this socket's probes will find a host that vanishes
    tcp_->flush();
}

void OfiEndpoint::learn_address(Peer& peer, Bytes name) {
    if (peer.address == FI_ADDR_NOTAVAIL && !name.empty())
        peer.address = fabric_.add_address({reinterpret_cast<const char*>(name.data()), name.size()});
}

void OfiEndpoint::receive(Node from, const Message& message, Bytes payload) {
    if (message.kind == kWindowRequest) {
        const auto request = body_of<body::WindowRequest>(message);
        const Window window = windows_.grant(request.place, request.length);
        copy_bytes(sender_->stream.append(body::WindowReply{}, sizeof window), bytes_of(window));
    } else if (message.kind == kWindowReply) {
        sender_->add_window(take<Window>(payload));
    } else if (message.kind == kRetransmit) {
        const std::uint32_t context = body_of<body::Retransmit>(message).context;
        if (is_forgotten(from, context)) return;
        Peer& stalled = peer(from, context);
        learn_address(stalled, payload);
        retransmit_if_due(stalled);
    } else {
        receiver_->receive(from, message, payload);
    }
}

void OfiEndpoint::arrived(Bytes bytes) {
    if (bytes.size() < sizeof(Frame)) return;
    const auto frame = take<Frame>(bytes);
    if (frame.password != password_) return;
    if (frame.from >= address_table_->nodes.size() || frame.header.size > bytes.size())
        fail("a packet is malformed");
    if (frame.context != 0 && !peers_.contains(key_of(frame.from, frame.context)) &&
        (frame.header.number == 0 || frame.header.received > 0 || is_forgotten(frame.from, frame.context)))
        return; // from one that has closed
    if (!sender_ || sender_->node != frame.from || sender_->context != frame.context)
        sender_ = &peer(frame.from, frame.context);
    learn_address(*sender_, bytes.subspan(frame.header.size));
    sender_->liveness.has_sent = true;
    sender_->receive_packet(frame.header, bytes.first(frame.header.size));
    mark_for_flush(*sender_);
}

void OfiEndpoint::completed(void* owner, const RdmaOp* op, int failure) {
    Peer& peer = *static_cast<Peer*>(owner);
    --in_flight_;
    if (op) {
        peer.rdma.completed(op->id, failure == 0);
    } else {
        --peer.sends; // which is no sign of life: a send may complete before it has left the host
    }
    if (failure) note_failure(peer, failure);
    mark_for_flush(peer);
}

/// This and the next are false if the provider has no room.
bool OfiEndpoint::start_rdma_ops(Peer& peer) {
    while (const RdmaOp* op = peer.rdma.next()) {
        if (fabric_.start(peer.address, *op, &peer) == Fabric::Outcome::try_later) return false;
        peer.rdma.started();
        ++in_flight_;
    }
    return true;
}

bool OfiEndpoint::send_packets(Peer& peer) {
    while (peer.sends < kMaxSends) {
        // The source of a packet that has been acknowledged may be gone.
        if (peer.unsent && peer.unsent->packet && peer.unsent->header.number <= peer.stream.acknowledged())
            peer.unsent = Stream::Outgoing{{.received = peer.unsent->header.received}};
        if (!peer.unsent) peer.unsent = peer.next_outgoing();
        if (!peer.unsent) break;
        const Frame frame{password_, self_, context_, peer.unsent->header};
        const Stream::Packet* packet = peer.unsent->packet.get();
        const bool sends_address = context_ != 0 && frame.header.number == 1;
        const Fabric::Outcome outcome = fabric_.send(
            peer.address,
            {bytes_of(frame), packet ? packet->own() : Bytes(), packet ? packet->borrowed : Bytes(),
             sends_address ? std::as_bytes(std::span(fabric_.name())) : Bytes()},
            &peer);
        if (outcome == Fabric::Outcome::try_later) return false;
        peer.unsent.reset();
        peer.sends += outcome == Fabric::Outcome::in_flight;
        in_flight_ += outcome == Fabric::Outcome::in_flight;
    }
    return true;
}

void OfiEndpoint::transmit(Peer& peer) {
    if (peer.address == FI_ADDR_NOTAVAIL) return; // a context's later packet has overtaken its first
    keep_polling();
    if (!std::exchange(peer.watched, true)) watched_.push_back(&peer);
    if (peer.retry_at && Clock::now() >= *peer.retry_at) retransmit(peer);
    bool blocked = peer.retry_at.has_value();
    try {
        if (!blocked) {
            const bool started = start_rdma_ops(peer), sent = send_packets(peer);
            blocked = !(started && sent);
        }
    } catch (const Fabric::Refused& refused) {
        peer.unsent.reset();
        note_failure(peer, refused.failure);
        blocked = peer.retry_at.has_value();
    }
    if (blocked && !std::exchange(peer.blocked, true)) blocked_.push_back(&peer);
}

void OfiEndpoint::flush() {
    flush_with([this](Peer& next) { transmit(next); });
}

} // namespace yasmin::runtime::transport::ofi
