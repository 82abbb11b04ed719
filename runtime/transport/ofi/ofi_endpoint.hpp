#pragma once

#include "runtime/transport/ofi/peer.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::transport::ofi {

/// Carries messages and one-sided operations over libfabric. A provider makes a broken connection again, but
/// loses what was on it, so that is sent again. Nor does it tell when a peer has vanished, so a TCP endpoint,
/// which carries no data, probes the peers that do not answer.
class OfiEndpoint final : public PacketEndpoint<Peer>, private Fabric::Listener {
public:
    OfiEndpoint(Node self, const Provider& provider, std::uint32_t context = 0);
    ~OfiEndpoint() override { fabric_.shut(); }

    /// Its TCP endpoint's address, the provider's name and the fabric address, on three lines.
    std::string address() const override;
    /// The provider's name in an endpoint address; empty if it is that of a TCP endpoint.
    static std::string_view provider_in(std::string_view address);
    /// For a job that does not use libfabric after all. In place of `join`.
    std::unique_ptr<Endpoint> fall_back() { return std::move(tcp_); }

    void join(const AddressTable& address_table, Receiver& receiver) override;
    std::unique_ptr<Endpoint> open_context() override;
    void withdraw(Id segment) override;
    bool pins_memory() const override {
        return (fabric_.provider().registration & (FI_MR_ALLOCATED | FI_MR_LOCAL)) != 0;
    }

    void flush() override;
    bool poll() override;
    bool quick_poll() override;
    int descriptor() const override { return poller_.descriptor(); }
    void close() override;
    bool closed() const override;

private:
    static constexpr Duration kTick = 1s, kClosingTick = 10ms;

    using WaitMode = Fabric::WaitMode;

    /// Heads each packet. The first of a context is followed by its address, which is not in the address
    /// table.
    struct Frame {
        std::uint64_t password = 0;
        Node from = 0;
        std::uint32_t context = 0;
        PacketHeader header;
    };

    // ofi_endpoint.cpp: packets and RDMA operations.
    void init_peer(Peer& peer) override;
    void learn_address(Peer& peer, Bytes name);
    void receive(Node from, const Message& message, Bytes payload) override;
    void arrived(Bytes bytes) override;
    void completed(void* owner, const RdmaOp* op, int failure) override;
    void transmit(Peer& peer);
    bool start_rdma_ops(Peer& peer);
    bool send_packets(Peer& peer);

    // ofi_progress.cpp: polling and sleeping.
    bool make_progress();
    void keep_polling();
    void set_wait_mode(WaitMode mode);
    void prepare_to_sleep(Time now);

    // ofi_recovery.cpp: failures, and peers that do not answer.
    void note_failure(Peer& peer, int failure);
    void retransmit(Peer& peer);
    void retransmit_if_due(Peer& peer);
    void tick(Time now);
    bool check_context(Peer& peer);
    bool check_peer(Peer& peer);
    void declare_lost(Peer& peer);

    Fabric fabric_;
    OwnWindows windows_{fabric_, exposed_};
    std::unique_ptr<tcp::TcpEndpoint> tcp_;
    std::uint64_t password_ = 0;
    Peer* sender_ = nullptr; // of the packet that is being handled
    std::vector<Peer*> blocked_, watched_;
    std::size_t in_flight_ = 0;

    Poller poller_;
    Fd timer_, busy_event_; // the latter is readable unless the provider has agreed to sleeping
    WaitMode wait_mode_ = WaitMode::busy;
    unsigned idle_polls_ = 0, idle_quick_polls_ = 0;
    Time next_epoll_{}, next_tick_{}, timer_set_to_ = kNever;
};

/// What a descriptor in the endpoint's poller is.
enum Source : std::uint64_t { kOwn, kProvider, kTcp };

} // namespace yasmin::runtime::transport::ofi
