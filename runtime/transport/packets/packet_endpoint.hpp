#pragma once

#include <algorithm>
#include <unordered_map>

#include "runtime/transport/packets/rma_engine.hpp"

namespace yasmin::runtime::transport {

/// What every back end knows of another endpoint.
struct PeerBase : RmaEngine {
    static constexpr std::size_t kMaxBacklog = 4 << 20, kMaxRepliesOutstanding = 16 << 10;

    using RmaEngine::RmaEngine;

    std::size_t backlog() const { return stream.unacknowledged(); }
    bool is_congested() const {
        return stream.backlog() > kMaxBacklog || replies_outstanding() > kMaxRepliesOutstanding;
    }
    /// Whether disconnecting from it needs no more waiting for.
    bool is_closed() const { return gone || has_disconnected() || stream.idle(); }

    std::uint32_t context = 0; // of its node; only the main endpoint, 0, accepts connections
    std::uint64_t fences = 0;  // of the endpoint, as of the last large transfer
    bool gone = false;
    bool to_flush = false, to_drain = false; // whether it is in those lists
};

/// The part of a back end that hands each operation to the RMA engine of its peer.
/// `Peer` is a PeerBase, and may hide that one's operations with its own.
template <class Peer>
class PacketEndpoint : public Endpoint, protected Receiver {
public:
    void expose(Id segment, std::span<std::byte> memory) final { exposed_[segment] = memory; }
    void withdraw(Id segment) override { exposed_.erase(segment); }

    std::byte* compose(Node to, const Message& message) final {
        return queue_to(to, sizeof message + message.size).stream.append(message);
    }
    void put(Node to, Place place, Bytes source, Order order) final {
        Peer& target =
            Peer::is_word(source) ? operate_on(to, sizeof(Word)) : transfer_with(to, source.size());
        target.put(place, source, order);
    }
    void get(Node from, Place place, std::span<std::byte> destination, Pending* pending, Order order) final {
        transfer_with(from, destination.size()).get(place, destination, pending, order);
    }
    void atomic(Node at, Place place, const Atomic& atomic, void* result, Pending* pending) final {
        const std::size_t bytes =
            Peer::is_word(atomic, result) ? sizeof(Word) : sizeof(Message) + sizeof atomic;
        operate_on(at, bytes).atomic(place, atomic, result, pending);
    }

    void drain(Node node, Pending& pending) final {
        const auto found = peers_.find(key_of(node, 0));
        if (found != peers_.end() && found->second.drain(pending)) queue_to(node);
    }
    void drain(Pending& pending) final {
        std::erase_if(to_drain_, [&](Peer* target) {
            target->to_drain = target->drain(pending);
            if (target->to_drain) queue_to(target->node);
            return !target->to_drain;
        });
    }

    std::size_t backlog(Node node) const final {
        const auto found = peers_.find(key_of(node, 0));
        return found == peers_.end() || found->second.gone ? 0 : found->second.backlog();
    }
    bool congested() const final {
        const auto is_congested = [](const Peer* target) { return !target->gone && target->is_congested(); };
        return (last_addressed_ && is_congested(last_addressed_)) ||
               std::any_of(to_drain_.begin(), to_drain_.end(), is_congested);
    }

protected:
    PacketEndpoint(Node self, std::uint32_t context) : self_(self), context_(context) {}

    static std::uint64_t key_of(Node node, std::uint32_t context) {
        return std::uint64_t{context} << 32 | node;
    }

    Peer& peer(Node node, std::uint32_t context = 0) {
        const auto [entry, is_new] =
            peers_.try_emplace(key_of(node, context), node, pool_, exposed_, static_cast<Receiver&>(*this));
        if (is_new) {
            entry->second.context = context;
            init_peer(entry->second);
        }
        return entry->second;
    }
    /// Called once for each peer, before anything is queued for it.
    virtual void init_peer(Peer& peer) = 0;
    /// Only for another node's context.
    void forget(Peer& peer) {
        std::erase(to_flush_, &peer);
        if (forgotten_.size() == kMaxForgotten) forgotten_.erase(forgotten_.begin());
        forgotten_.push_back(key_of(peer.node, peer.context));
        peers_.erase(forgotten_.back());
    }
    /// Contexts come and go without limit, so this knows only the latest, whose traffic may still arrive.
    bool is_forgotten(Node node, std::uint32_t context) const {
        return std::find(forgotten_.begin(), forgotten_.end(), key_of(node, context)) != forgotten_.end();
    }

    void mark_for_flush(Peer& peer) {
        if (!std::exchange(peer.to_flush, true)) to_flush_.push_back(&peer);
    }
    Peer& queue_to(Node node, std::size_t bytes = sizeof(Message)) {
        if (!last_addressed_ || last_addressed_->node != node) last_addressed_ = &peer(node);
        mark_for_flush(*last_addressed_);
        unflushed_ += bytes;
        return *last_addressed_;
    }

    template <class Transmit>
    void flush_with(const Transmit& transmit) {
        while (!to_flush_.empty()) {
            Peer& next = *to_flush_.back();
            to_flush_.pop_back();
            next.to_flush = false;
            if (!next.gone) transmit(next);
        }
        unflushed_ = 0;
    }

    void disconnect_all() {
        closing_ = true;
        for (auto& [key, other] : peers_) {
            other.send_disconnect();
            mark_for_flush(other);
        }
        flush();
    }

    void lost(Node node, std::string_view reason) final {
        if (!closing_) receiver_->lost(node, reason);
    }

    bool is_server(Node node) const { return node >= address_table_->server_of(0); }

    const Node self_;
    const std::uint32_t context_;
    std::uint32_t contexts_opened_ = 0;
    const AddressTable* address_table_ = nullptr;
    Receiver* receiver_ = nullptr;
    Exposed exposed_;
    BufferPool pool_;
    bool closing_ = false;
    std::unordered_map<std::uint64_t, Peer> peers_;

private:
    static constexpr std::size_t kMaxForgotten = 1024;

    Peer& operate_on(Node node, std::size_t bytes) {
        Peer& target = queue_to(node, bytes);
        if (!std::exchange(target.to_drain, true)) to_drain_.push_back(&target);
        return target;
    }

    /// Only large transfers ever leave their place, so only they look for a fence.
    Peer& transfer_with(Node node, std::size_t bytes) {
        Peer& target = operate_on(node, sizeof(Message) + bytes);
        if (bytes <= kMostCopied) return target;
        if (const std::uint64_t fences = count_fences(); std::exchange(target.fences, fences) != fences)
            target.fence();
        return target;
    }

    std::vector<Peer*> to_flush_, to_drain_;
    std::vector<std::uint64_t> forgotten_; // by key, oldest first
    Peer* last_addressed_ = nullptr;
};

} // namespace yasmin::runtime::transport
