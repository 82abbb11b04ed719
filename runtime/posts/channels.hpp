#pragma once

#include <list>
#include <unordered_map>

#include "runtime/ipc/services.hpp"
#include "runtime/posts/ring.hpp"

namespace yasmin::runtime {

/// Carries batches from rank to rank, in order and in pieces: through a ring in shared memory within a host,
/// and as messages under credit-based flow control between hosts. No call waits.
class PostChannels {
public:
    PostChannels(Services& services, PostLimits limits) : services_(services), limits_(limits) {}

    // Sending, for one thread at a time.

    transport::BufferPool& pool() { return send_pool_; }
    /// What has no room yet is queued, without limit.
    void send(int rank, Batch batch);
    void send_queued();
    bool can_send_queued();
    /// A ticket for `has_sent`, which covers all batches for that rank so far.
    std::uint64_t ticket(int rank) { return peer(rank).queued; }

    // For any thread.

    bool has_queued() const { return has_queued_.load(std::memory_order_relaxed); }
    bool has_sent(int rank, std::uint64_t ticket) { return peer(rank).sent >= ticket; }
    std::uint64_t pieces_sent() const { return pieces_sent_; }
    void receive(Node from, const msg::Posts& label, Bytes piece);
    void receive(Node from, const msg::PostCredit& credit) { peer(from).in_flight -= credit.bytes; }

    // Receiving, for one thread at a time.

    /// A piece is due once this rank has left the world's collective calls that its sender had left.
    bool has_due_piece();
    /// Takes a piece, and passes on the batch if that completes one. False if none is due.
    bool take_piece(FunctionRef<void(Node sender, const Batch&)> deliver);

private:
    struct Peer {
        std::list<Batch> queue;
        std::size_t sent_of_first = 0;
        std::uint64_t queued = 0;
        std::atomic<std::uint64_t> sent = 0;
        std::atomic<std::size_t> in_flight = 0; // to it, and not credited yet
        std::size_t credit_owed = 0;
    };
    struct Piece {
        Node sender = 0;
        Batch batch;
    };

    Peer& peer(std::size_t rank);
    PostRing& ring_of(int rank);
    std::atomic<std::uint32_t>& arrivals_at(int rank) const;
    std::uint64_t world_calls_left() const;

    Bytes next_piece(const Peer& peer) const;
    bool has_room(int rank, std::size_t size);
    bool send_piece(int rank, const msg::Posts& label, Bytes piece);
    bool send_queue_of(int rank);

    std::optional<PostRing::Entry> due_in_ring();
    bool is_due_from_network() const;
    std::optional<Piece> take_from_ring();
    std::optional<Piece> take_from_network();

    Services& services_;
    const PostLimits limits_;
    // A job that never posts pays for neither of these.
    std::once_flag peers_made_, rings_mapped_;
    std::unique_ptr<Peer[]> peers_;
    Mapping rings_;

    transport::BufferPool send_pool_;
    std::vector<int> with_queue_;
    std::atomic<bool> has_queued_ = false;
    std::atomic<std::uint64_t> pieces_sent_ = 0;

    Latch inbox_latch_; // guards these two
    std::deque<Piece> inbox_;
    transport::BufferPool receive_pool_;
    std::unordered_map<Node, Batch> incomplete_;
    bool prefers_ring_ = false;
};

} // namespace yasmin::runtime
