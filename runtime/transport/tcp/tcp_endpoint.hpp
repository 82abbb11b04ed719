#pragma once

#include <list>

#include "runtime/transport/packets/packet_endpoint.hpp"
#include "runtime/transport/tcp/rail_set.hpp"
#include "runtime/transport/tcp/stalls.hpp"

namespace yasmin::runtime::transport::tcp {

/// The way to one interface of another node's host.
struct Path {
    std::uint32_t own_interface = 0; // where its last link began
    bool has_worked = false, reported = false;
    int failure = 0; // of the last attempt to connect
    Time down_since{}, last_attempt{}, next_attempt{};
    Duration backoff{};
};

struct Peer : PeerBase {
    using PeerBase::PeerBase;

    bool may_connect() const { return context == 0; }

    RailSet links{*this};
    std::vector<Link*> connecting; // not authenticated yet
    std::vector<Path> paths;       // empty until first use
    std::uint32_t generation = 0;  // the highest among its links so far
    bool active = false;           // used since the last tick
    bool watched = false;
    Time unreachable_since{};
};

/// Keeps a link along every path to each node that is talked to: from first use on, and again whenever
/// one dies.
class TcpEndpoint final : public PacketEndpoint<Peer> {
public:
    /// Only a node's main endpoint, context 0, listens.
    explicit TcpEndpoint(Node self, std::uint32_t context = 0);

    std::string address() const override;
    void join(const AddressTable& address_table, Receiver& receiver) override;
    std::unique_ptr<Endpoint> open_context() override;

    void flush() override;
    bool poll() override;
    bool quick_poll() override;
    int descriptor() const override { return poller_.descriptor(); }
    void close() override { disconnect_all(); }
    bool closed() const override;

    /// Counts in `pending` until the node has answered.
    void ping(Node node, Pending& pending) { queue_to(node).request_confirmation(pending); }
    /// Whether the node has disconnected, or been declared lost.
    bool has_lost(Node node) const;

private:
    struct LinkEntry {
        std::unique_ptr<Link> link;
        Peer* peer = nullptr; // null for an accepted link that is not authenticated yet
    };

    // tcp_endpoint.cpp
    void init_peer(Peer& peer) override;
    void receive(Node from, const Message& message, Bytes payload) override;
    void transmit(Peer& peer);
    bool progress_link(Link& link);

    // tcp_connecting.cpp
    Duration idle_before_probing() const;
    void accept_connections();
    void start_connecting(Peer& peer);
    void connect_path(Peer& peer, std::uint32_t index, Time now);
    void activate(Link& link);
    void drop(Link& link, int reason);
    void remove_broken_links();

    // tcp_monitoring.cpp
    void watch(Peer& peer);
    void check_watched();
    bool check_peer(Peer& peer, Time now);
    void reconnect_paths(Peer& peer, Time now);
    void check_reachability(Peer& peer, Time now);
    void report_stall(Peer& peer, std::uint32_t own_interface, std::uint32_t other_interface);
    void declare_lost(Peer& peer, int reason);

    std::uint32_t host_of(Node node) const { return address_table_->nodes.at(node).host; }
    const std::string& host_address_of(Node node) const {
        return address_table_->hosts[host_of(node)].address;
    }

    Poller poller_;
    Fd listener_, timer_;
    std::unordered_map<const Link*, LinkEntry> links_;
    std::list<Link*> unauthenticated_; // oldest first
    std::vector<Link*> broken_;
    std::vector<Peer*> watched_;
    StallLog stalls_;
    Link* last_read_link_ = nullptr;
    Peer* last_read_peer_ = nullptr; // whose link that is
    unsigned direct_reads_ = 0;      // of that link, that quick polls may still take
};

} // namespace yasmin::runtime::transport::tcp
