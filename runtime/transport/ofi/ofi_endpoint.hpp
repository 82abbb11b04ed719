#pragma once

#include "runtime/transport/ofi/peer.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::transport::ofi {

/// Carries conversations and one-sided operations over libfabric. Providers do not tell when a peer has
/// vanished, so a TCP endpoint, which carries no data, asks after peers that have gone quiet.
class OfiEndpoint final : public PacketEndpoint<Peer>, private Fabric::Listener {
public:
    OfiEndpoint(Node self, const Provider& provider, std::uint32_t sibling = 0);
    ~OfiEndpoint() override { fabric_.shut(); }

    /// Its TCP endpoint's card, the provider's name and its address, on three lines.
    std::string address() const override;
    /// The provider's name in a card; empty if it is that of a TCP endpoint.
    static std::string_view provider_in(std::string_view card);
    /// For a job that does not use libfabric after all. In place of `join`.
    std::unique_ptr<Endpoint> fall_back() { return std::move(tcp_); }

    void join(const AddressTable& address_table, Receiver& receiver) override;
    std::unique_ptr<Endpoint> open_context() override;
    void withdraw(Id segment) override;

    void flush() override;
    bool poll() override;
    bool quick_poll() override;
    int descriptor() const override { return poller_.descriptor(); }
    void close() override;
    bool closed() const override;

private:
    using Rest = Fabric::Rest;

    /// Heads each packet. The first of a sibling is followed by its address, which no roster has.
    struct Frame {
        std::uint64_t password = 0;
        Node from = 0;
        std::uint32_t sibling = 0;
        PacketHeader header;
    };

    // ofi_endpoint.cpp: packets and steps.
    void meet(Peer& peer) override;
    void receive(Node from, const Message& message, Bytes payload) override;
    void arrived(Bytes bytes) override;
    void completed(void* owner, const Step* step, int failure) override;
    void transmit(Peer& peer);
    bool start_steps(Peer& peer);
    bool send_packets(Peer& peer);

    // ofi_waiting.cpp: sleeping, and peers that do not answer.
    bool make_progress();
    void stay_awake();
    void set_rest(Rest rest);
    void prepare_to_sleep(Time now);
    void tick(Time now);
    void forget_sibling(Peer& peer);
    void ask_after(Peer& peer);
    void give_up(Peer& peer, std::string_view reason);

    Fabric fabric_;
    OwnWindows windows_{fabric_, exposed_};
    std::unique_ptr<tcp::TcpEndpoint> tcp_;
    std::uint64_t password_ = 0;
    Peer* sender_ = nullptr; // of the packet that is being handled
    std::vector<Peer*> blocked_, watched_;
    std::size_t under_way_ = 0;

    Poller poller_;
    Fd timer_, wakeful_; // the latter is readable unless the provider has agreed to sleeping
    Rest rest_ = Rest::none;
    unsigned idle_polls_ = 0, idle_quick_polls_ = 0;
    Time next_look_{}, next_tick_{}, timer_set_to_ = kNever;
};

/// What a descriptor in the endpoint's poller is.
enum Source : std::uint64_t { kOwn, kProvider, kTcp };

} // namespace yasmin::runtime::transport::ofi
