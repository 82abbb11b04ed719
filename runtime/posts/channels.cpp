#include "runtime/posts/channels.hpp"

namespace yasmin::runtime {
namespace {

/// What a piece counts for in a window: a small one takes more memory than its bytes.
std::size_t weight_of(std::size_t size) { return std::max<std::size_t>(size, 256); }

} // namespace

PostChannels::Peer& PostChannels::peer(std::size_t rank) {
    const std::size_t ranks = services_.job.size();
    if (rank >= ranks) fail("node {} takes no part in posted calls", rank);
    std::call_once(peers_made_, [&] { peers_ = std::make_unique<Peer[]>(ranks); });
    return peers_[rank];
}

PostRing& PostChannels::ring_of(int rank) {
    const Job& job = services_.job;
    std::call_once(rings_mapped_, [&] {
        const std::size_t size = job.local_size * sizeof(PostRing);
        rings_ = Mapping::of_file(services_.server.share(kPostRingsId, size, job.local_size).get(), size);
    });
    return reinterpret_cast<PostRing*>(rings_.data())[job.locations[rank].local];
}

std::atomic<std::uint32_t>& PostChannels::arrivals_at(int rank) const {
    return services_.server.control_block().posts_arrived(services_.job.locations[rank].local);
}

std::uint64_t PostChannels::world_calls_left() const {
    const WorldCall call = services_.server.control_block().world_call(services_.job.local_rank());
    return call.number - call.inside;
}

void PostChannels::send(int rank, Batch batch) {
    Peer& to = peer(rank);
    batch.label.world_calls = world_calls_left();
    const bool had_queue = !to.queue.empty();
    to.queue.push_back(std::move(batch));
    ++to.queued;
    if (had_queue) return send_queued();
    if (send_queue_of(rank)) return;
    with_queue_.push_back(rank);
    has_queued_ = true;
}

void PostChannels::send_queued() {
    std::erase_if(with_queue_, [&](int rank) { return send_queue_of(rank); });
    has_queued_.store(!with_queue_.empty(), std::memory_order_relaxed);
}

bool PostChannels::can_send_queued() {
    return std::ranges::any_of(with_queue_,
                               [&](int rank) { return has_room(rank, next_piece(peer(rank)).size()); });
}

Bytes PostChannels::next_piece(const Peer& peer) const {
    const Bytes rest = peer.queue.front().bytes().subspan(peer.sent_of_first);
    return rest.first(std::min(rest.size(), limits_.batch));
}

bool PostChannels::has_room(int rank, std::size_t size) {
    return services_.job.is_local(rank) ? ring_of(rank).has_room(size)
                                        : peer(rank).in_flight + weight_of(size) <= limits_.window;
}

/// True if the queue is empty then.
bool PostChannels::send_queue_of(int rank) {
    Peer& to = peer(rank);
    while (!to.queue.empty()) {
        Batch& batch = to.queue.front();
        const Bytes piece = next_piece(to);
        batch.label.continued = to.sent_of_first + piece.size() < batch.size;
        if (!has_room(rank, piece.size()) || !send_piece(rank, batch.label, piece)) return false;
        ++pieces_sent_;
        to.sent_of_first += piece.size();
        if (batch.label.continued) continue;
        send_pool_.give_back(std::move(batch.buffer));
        to.queue.pop_front();
        to.sent_of_first = 0;
        ++to.sent;
    }
    return true;
}

bool PostChannels::send_piece(int rank, const msg::Posts& label, Bytes piece) {
    if (!services_.job.is_local(rank)) {
        peer(rank).in_flight += weight_of(piece.size());
        services_.messaging->send_to_rank(rank, message_of(label), piece);
        return true;
    }
    ++arrivals_at(rank); // first, so that the count is never too low
    const bool pushed = ring_of(rank).push(label, services_.job.rank, piece);
    if (!pushed) --arrivals_at(rank);
    services_.server.control_block().event_count(services_.job.locations[rank].local).notify();
    return pushed;
}

void PostChannels::receive(Node from, const msg::Posts& label, Bytes piece) {
    const std::scoped_lock guard(inbox_latch_);
    inbox_.push_back({from, {label, receive_pool_.take(piece.size()), piece.size()}});
    copy_bytes(inbox_.back().batch.buffer.bytes.get(), piece);
    ++arrivals_at(services_.job.rank);
}

// A piece that is not due holds up those behind it only briefly: its sender has left a call that all ranks
// have therefore entered.
std::optional<PostRing::Entry> PostChannels::due_in_ring() {
    const std::optional<PostRing::Entry> entry = ring_of(services_.job.rank).front();
    return entry && entry->label.world_calls <= world_calls_left() ? entry : std::nullopt;
}

bool PostChannels::is_due_from_network() const {
    return !inbox_.empty() && inbox_.front().batch.label.world_calls <= world_calls_left();
}

bool PostChannels::has_due_piece() {
    if (due_in_ring()) return true;
    const std::scoped_lock guard(inbox_latch_);
    return is_due_from_network();
}

std::optional<PostChannels::Piece> PostChannels::take_from_ring() {
    const std::optional<PostRing::Entry> entry = due_in_ring();
    if (!entry) return {};
    std::unique_lock guard(inbox_latch_);
    Piece piece{entry->sender, {entry->label, receive_pool_.take(entry->size), entry->size}};
    guard.unlock();
    ring_of(services_.job.rank).pop(*entry, piece.batch.buffer.bytes.get());
    return piece;
}

std::optional<PostChannels::Piece> PostChannels::take_from_network() {
    std::unique_lock guard(inbox_latch_);
    if (!is_due_from_network()) return {};
    Piece piece = std::move(inbox_.front());
    inbox_.pop_front();
    guard.unlock();
    std::size_t& owed = peer(piece.sender).credit_owed;
    if ((owed += weight_of(piece.batch.size)) >= limits_.window / 4)
        services_.messaging->send_to_rank(piece.sender, message_of(msg::PostCredit{std::exchange(owed, 0)}));
    return piece;
}

bool PostChannels::take_piece(FunctionRef<void(Node sender, const Batch&)> deliver) {
    prefers_ring_ = !prefers_ring_;
    std::optional<Piece> piece = prefers_ring_ ? take_from_ring() : take_from_network();
    if (!piece) piece = prefers_ring_ ? take_from_network() : take_from_ring();
    if (!piece) return false;
    --arrivals_at(services_.job.rank);
    Batch& batch = piece->batch;
    if (batch.label.continued || incomplete_.contains(piece->sender)) {
        Batch& whole = incomplete_[piece->sender];
        const std::size_t size = whole.size + batch.size;
        if (size > whole.buffer.capacity) transport::BufferPool().grow(whole.buffer, whole.size, size);
        copy_bytes(whole.buffer.bytes.get() + std::exchange(whole.size, size), batch.bytes());
        whole.label = batch.label;
        if (!batch.label.continued) deliver(piece->sender, incomplete_.extract(piece->sender).mapped());
    } else {
        deliver(piece->sender, batch);
    }
    const std::scoped_lock guard(inbox_latch_);
    receive_pool_.give_back(std::move(batch.buffer));
    return true;
}

} // namespace yasmin::runtime
