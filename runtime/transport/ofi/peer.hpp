#pragma once

#include "runtime/transport/ofi/windows.hpp"
#include "runtime/transport/packets/packet_endpoint.hpp"

namespace yasmin::runtime::transport::ofi {

/// Decides for each operation towards one endpoint whether the provider carries it out or a packet does.
/// Packets can do everything: they take the small operations that nobody waits for, many at a time, and
/// whatever comes before its window is known. They also take every atomic: after a broken connection, nobody
/// could tell whether one of the provider's had been applied. Does no I/O.
class Peer : public PeerBase {
public:
    using PeerBase::PeerBase;

    void put(Place place, Bytes source, Order order);
    void get(Place place, std::span<std::byte> destination, Pending* pending, Order order);
    bool drain(Pending& pending);

    /// The next packet that no RDMA operation holds back, or an acknowledgement that is due.
    std::optional<Stream::Outgoing> next_outgoing() {
        const bool waits = !stream.has_retransmissions() && rdma.holds_back(stream.sent() + 1);
        return waits ? stream.due_acknowledgement() : stream.next_outgoing();
    }

    void add_window(const Window& window);
    /// Before this node's `memory` of the segment is unmapped.
    void forget(Id segment, Bytes memory);

    bool idle() const {
        return stream.idle() && rdma.idle() && sends == 0 && replies_outstanding() == 0 && !retry_at;
    }
    std::size_t backlog() const { return PeerBase::backlog() + rdma.unwritten(); }
    bool is_congested() const { return PeerBase::is_congested() || rdma.waiting() > kMaxRdmaOpsWaiting; }

    const Provider* provider = nullptr;
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    Sequencer rdma{stream};
    std::optional<Stream::Outgoing> unsent; // the provider had no room for it
    std::size_t sends = 0;                  // in flight
    bool blocked = false, watched = false;  // whether it is in those lists

    std::optional<Time> retry_at; // nothing is sent between a failure and this time

    /// For noticing that the fabric does not reach it.
    struct Liveness {
        std::uint64_t progress = 0; // as of the last tick
        bool has_sent = false;      // anything since the last tick
        int failure = 0;            // the last FI_* error since it made progress
        Time last_retransmission{};
        unsigned stalled_ticks = 0, answers = 0;
        Pending ping = 0;
    } liveness;

private:
    static constexpr std::size_t kMaxRdmaOpsWaiting = 256;

    /// The provider takes an operation only if nothing else is in flight that it would have to wait for.
    bool has_nothing_to_order() const { return stream.idle() && rdma.idle(); }
    bool add_rdma_ops(RdmaOp op, Place place, Order order);

    WindowMap windows_;
    bool window_requested_ = false;
};

} // namespace yasmin::runtime::transport::ofi
