#pragma once

#include <list>

#include "runtime/transport/tcp/conversation.hpp"

namespace yasmin::runtime::tcp {

/// Keeps a conversation with each node that is talked to, and finds links to carry it: on first use, and
/// again whenever the last one dies.
class TcpEndpoint final : public Endpoint {
public:
    /// Only a node's main endpoint, sibling 0, listens.
    explicit TcpEndpoint(Node self, std::uint32_t sibling = 0);

    std::string card() const override;
    void join(const Roster& roster, Receiver& receiver) override;
    std::unique_ptr<Endpoint> open_sibling() override;
    void expose(Id segment, std::span<std::byte> memory) override { exposed_[segment] = memory; }
    void withdraw(Id segment) override { exposed_.erase(segment); }

    std::byte* compose(Node to, const Message& message) override;
    void put(Node to, Place place, Bytes source) override;
    void get(Node from, Place place, std::span<std::byte> destination, Pending* pending) override;
    void atomic(Node at, Place place, const Atomic& atomic, void* result, Pending* pending) override;
    void drain(Pending& pending) override;
    void drain(Node node, Pending& pending) override;
    bool congested() const override;

    void flush() override;
    bool poll() override;
    bool glance() override;
    int descriptor() const override { return poller_.descriptor(); }
    void close() override;
    bool closed() const override;

private:
    struct Peer : Conversation {
        using Conversation::Conversation;

        std::uint64_t key = 0;
        std::vector<Link*> links; // proven ones first, and the one to send on at the very front
        bool may_dial = true;     // a sibling cannot be called back
        bool was_reached = false;
        bool gone = false;
        bool to_flush = false, to_drain = false; // whether it is in those lists
        Time unreachable_since{};
        int last_failure = 0;
    };

    Peer& peer(Node node, std::uint32_t sibling = 0);
    Peer& queue_to(Node node, std::size_t bytes);
    Peer& operate_on(Node node, std::size_t bytes);
    void mark_for_flush(Peer& peer);
    void transmit(Peer& peer);
    bool serve(Link& link);

    void accept_callers();
    void dial_every_path(Peer& peer);
    void adopt(Link& link);
    void bury_broken_links();
    void after_last_link(Peer& peer);
    void redial();
    void give_up(Peer& peer);

    struct Carrier {
        std::unique_ptr<Link> link;
        Peer* peer = nullptr; // null for a caller that is not proven yet
    };

    const Node self_;
    const std::uint32_t sibling_;
    std::uint32_t siblings_opened_ = 0;
    const Roster* roster_ = nullptr;
    Receiver* receiver_ = nullptr;
    Exposed exposed_;
    BufferPool pool_;
    Poller poller_;
    Fd listener_, timer_;
    bool closing_ = false;

    std::unordered_map<std::uint64_t, Peer> peers_;
    std::unordered_map<const Link*, Carrier> links_;
    std::list<Link*> strangers_; // oldest first
    std::vector<Link*> broken_;
    std::vector<Peer*> to_flush_, to_drain_, to_redial_;
    Peer* last_addressed_ = nullptr;
    Link* last_heard_ = nullptr;
};

} // namespace yasmin::runtime::tcp
