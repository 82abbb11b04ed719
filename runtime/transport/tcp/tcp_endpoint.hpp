#pragma once

#include <list>

#include "runtime/transport/packets/packet_endpoint.hpp"
#include "runtime/transport/tcp/bundle.hpp"
#include "runtime/transport/tcp/stalls.hpp"

namespace yasmin::runtime::transport::tcp {

/// The way to one interface of another node's host.
struct Path {
    std::uint32_t own_interface = 0; // where its last link began
    bool has_worked = false, reported = false;
    int failure = 0; // of the last dial
    Time down_since{}, dialled_at{}, next_dial{};
    Duration pause{};
};

struct Peer : Correspondent {
    using Correspondent::Correspondent;

    bool may_dial() const { return sibling == 0; }

    Bundle links{*this};
    std::vector<Link*> dials;     // not proven yet
    std::vector<Path> paths;      // empty until first use
    std::uint32_t generation = 0; // the highest among its links so far
    bool active = false;          // used since the last tick
    bool watched = false;
    Time unreachable_since{};
};

/// Keeps a link along every path to each node that is talked to: from first use on, and again whenever
/// one dies.
class TcpEndpoint final : public PacketEndpoint<Peer> {
public:
    /// Only a node's main endpoint, sibling 0, listens.
    explicit TcpEndpoint(Node self, std::uint32_t sibling = 0);

    std::string address() const override;
    void join(const AddressTable& address_table, Receiver& receiver) override;
    std::unique_ptr<Endpoint> open_context() override;

    void flush() override;
    bool poll() override;
    bool quick_poll() override;
    int descriptor() const override { return poller_.descriptor(); }
    void close() override { say_farewells(); }
    bool closed() const override;

    /// Counts in `pending` until the node has answered.
    void ping(Node node, Pending& pending) { queue_to(node).ask_for_receipt(pending); }
    /// Whether the node has said farewell, or been given up.
    bool has_lost(Node node) const;

private:
    struct Carrier {
        std::unique_ptr<Link> link;
        Peer* peer = nullptr; // null for a caller that is not proven yet
    };

    // tcp_endpoint.cpp
    void meet(Peer& peer) override;
    void receive(Node from, const Message& message, Bytes payload) override;
    void transmit(Peer& peer);
    bool serve(Link& link);

    // tcp_dialling.cpp
    Duration idle_before_probing() const;
    void accept_callers();
    void start_dialling(Peer& peer);
    void dial_path(Peer& peer, std::uint32_t index, Time now);
    void adopt(Link& link);
    void drop(Link& link, int reason);
    void bury_broken_links();
    void forget_sibling(Peer& peer);

    // tcp_tending.cpp
    void watch(Peer& peer);
    void tend_watched();
    bool tend(Peer& peer, Time now);
    void tend_paths(Peer& peer, Time now);
    void judge_reachability(Peer& peer, Time now);
    void report_stall(Peer& peer, std::uint32_t own_interface, std::uint32_t other_interface);
    void give_up(Peer& peer, int reason);

    std::uint32_t host_of(Node node) const { return address_table_->nodes.at(node).host; }
    const std::string& card_of_host(Node node) const { return address_table_->hosts[host_of(node)].address; }

    Poller poller_;
    Fd listener_, timer_;
    std::unordered_map<const Link*, Carrier> links_;
    std::list<Link*> strangers_; // oldest first
    std::vector<Link*> broken_;
    std::vector<Peer*> watched_;
    std::vector<std::uint64_t> departed_siblings_; // the latest ones, by key
    StallLog stalls_;
    Link* last_heard_ = nullptr;
    Peer* last_speaker_ = nullptr; // whose link that is
    unsigned direct_looks_ = 0;    // at that link, that glances may still take
};

} // namespace yasmin::runtime::transport::tcp
