// The part of OfiEndpoint that sends again what the provider has lost, and declares a peer lost. A loss may
// show as an error, or not at all: a send completes before it has arrived, and an injected one never does.
#include "runtime/transport/ofi/ofi_endpoint.hpp"
#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr Duration kRetryDelay = 100ms;

} // namespace

/// No error says whether it will last, so each is retried until `check_peer` sees no progress for too long.
/// Nothing would end the retries towards a context, which is left to `check_context`.
void OfiEndpoint::note_failure(Peer& peer, int failure) {
    peer.liveness.failure = failure;
    if (peer.has_disconnected()) {
        peer.gone = true;
    } else if (peer.context == 0 && !peer.retry_at) {
        peer.retry_at = Clock::now() + kRetryDelay;
    }
}

/// The receiver drops the packets that it has had. The sequencer repeats failed RDMA operations by itself.
void OfiEndpoint::retransmit(Peer& peer) {
    fabric_.disown_sends(&peer);
    in_flight_ -= std::exchange(peer.sends, 0);
    peer.unsent.reset();
    peer.stream.retransmit(nullptr);
    peer.retry_at.reset();
    peer.liveness.last_retransmission = Clock::now();
}

/// For a mere suspicion of loss.
void OfiEndpoint::retransmit_if_due(Peer& peer) {
    if (Clock::now() - peer.liveness.last_retransmission < kTick / 2) return;
    retransmit(peer);
    mark_for_flush(peer);
}

void OfiEndpoint::tick(Time now) {
    next_tick_ = now + (closing_ ? kClosingTick : kTick);
    for (Peer* other : std::exchange(watched_, {})) {
        Peer::Liveness& liveness = other->liveness;
        const std::uint64_t progress = other->stream.acknowledged() + other->rdma.retired();
        if (std::exchange(liveness.progress, progress) != progress)
            liveness.stalled_ticks = liveness.answers = liveness.failure = 0;
        other->watched = false;
        if (other->context == 0 ? check_peer(*other) : check_context(*other)) {
            other->watched = true;
            watched_.push_back(other);
        }
    }
    tcp_->flush();
}

/// This and the next tell whether the peer needs further ticks.
///
/// A context polls only while it waits, so its silence means nothing. One that waits for a reply sends a
/// packet at every tick, and those show by their acknowledgements that the reply is lost.
bool OfiEndpoint::check_context(Peer& peer) {
    Peer::Liveness& liveness = peer.liveness;
    const bool has_sent = std::exchange(liveness.has_sent, false);
    if (peer.has_disconnected()) {
        if (has_sent || peer.sends > 0) return true; // its disconnect gets a tick to be acknowledged
        fabric_.remove_address(peer.address);
        std::erase(blocked_, &peer);
        if (sender_ == &peer) sender_ = nullptr;
        forget(peer);
    } else if (peer.stream.idle() && peer.sends == 0) {
        liveness.stalled_ticks = 0;
    } else if (has_sent && liveness.stalled_ticks++ > 0) {
        retransmit_if_due(peer);
    }
    return false;
}

/// A peer that is stopped answers over neither network, and is waited for. One that has ended or vanished
/// is reported by the TCP endpoint. What is left is one that answers over TCP alone.
bool OfiEndpoint::check_peer(Peer& peer) {
    Peer::Liveness& liveness = peer.liveness;
    if (peer.gone || peer.has_disconnected() || peer.idle()) return false;
    if (tcp_->has_lost(peer.node)) {
        peer.gone = true;
        return false;
    }
    if (liveness.stalled_ticks++ == 0) {
        peer.stream.request_acknowledgement();
        mark_for_flush(peer);
    } else if (liveness.ping == 0) {
        if (!closing_ && liveness.answers * kTick >= 2 * tcp::socket_timeout()) {
            declare_lost(peer);
            return false;
        }
        if (liveness.answers++ > 0) retransmit_if_due(peer);
        // The peer may hold its half of a broken connection, for which ofi_rxm refuses a new one. It finds
        // out only by sending.
        tcp_->send(peer.node, message_of(body::Retransmit{context_}),
                   std::as_bytes(std::span(fabric_.name())));
        tcp_->ping(peer.node, liveness.ping);
    }
    return true;
}

void OfiEndpoint::declare_lost(Peer& peer) {
    peer.gone = true;
    const int failure = peer.liveness.failure;
    lost(peer.node, fmt::format("it answers over TCP but not through libfabric{}{}; try YASMIN_TRANSPORT=tcp",
                                failure ? ": " : "", failure ? library().strerror(failure) : ""));
}

} // namespace yasmin::runtime::transport::ofi
