#include "runtime/transport/packets/rma_engine.hpp"

#include <algorithm>

#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime::transport {
namespace {

constexpr std::size_t kSmallestPiece = 64 << 10;
// An atomic waits for its cache line before the next can start, so lines are asked for this far ahead.
constexpr std::size_t kWordsAhead = 12;

} // namespace

std::size_t RmaEngine::piece_of(std::size_t size) const {
    if (links_ <= 1 || size <= kSmallestPiece) return kMaxPayload;
    return std::clamp(round_up(size / (2 * links_), kSmallestPiece), kSmallestPiece, kMaxPayload);
}

void RmaEngine::reply(Bytes payload) {
    if (payload.size() > Endpoint::kMostCopied)
        return stream.append_borrowing(message_of(body::Reply{}, payload.size()), payload.data(), true);
    move_bytes(stream.append(body::Reply{}, payload.size()), payload);
}

void RmaEngine::expect_reply(std::span<std::byte> destination, Pending* pending) {
    outstanding_.push_back({destination, pending});
    if (pending) pending->fetch_add(1, std::memory_order_relaxed);
    unconfirmed_ = false;
}

[[gnu::always_inline]] inline void RmaEngine::append_word(body::Words batch, Word word) {
    std::byte* room = stream.extend(batch, sizeof word);
    if (!room) [[unlikely]]
        return start_words(batch, word);
    copy_bytes(room, bytes_of(word.offset));
    copy_bytes(room + sizeof word.offset, bytes_of(word.value));
}

[[gnu::noinline]] void RmaEngine::start_words(body::Words batch, Word word) {
    copy_bytes(stream.append(batch, sizeof word), bytes_of(word));
}

void RmaEngine::put(Place place, Bytes source, Order order) {
    unconfirmed_ = true;
    if (!is_word(source)) return put_bytes(place, source, order);
    std::uint64_t value = 0;
    move_bytes(&value, source);
    append_word({place.segment, body::Words::kStore, static_cast<std::uint32_t>(source.size())},
                {place.offset, value});
}

[[gnu::noinline]] void RmaEngine::put_bytes(Place place, Bytes source, Order order) {
    if (source.size() <= Endpoint::kMostCopied)
        return move_bytes(stream.append(body::Put{place}, source.size()), source);
    const std::size_t piece = piece_of(source.size());
    const bool joins = runs_.extend(place, source.size(), order);
    for (std::size_t done = 0; done < source.size(); done += piece) {
        const auto size = static_cast<std::uint32_t>(std::min(source.size() - done, piece));
        stream.append_borrowing(message_of(body::Put{{place.segment, place.offset + done}}, size),
                                source.data() + done, joins || done > 0);
    }
}

/// Requests are too small to gain by leaving their order.
void RmaEngine::get(Place place, std::span<std::byte> destination, Pending* pending, Order) {
    const std::size_t piece = piece_of(destination.size());
    for (std::size_t done = 0; done < destination.size(); done += piece) {
        const std::size_t size = std::min(destination.size() - done, piece);
        stream.append(body::Get{{place.segment, place.offset + done}, size});
        expect_reply(destination.subspan(done, size), pending);
    }
}

void RmaEngine::atomic(Place place, const Atomic& atomic, void* result, Pending* pending) {
    unconfirmed_ = true;
    if (is_word(atomic, result))
        return append_word({place.segment, static_cast<std::uint32_t>(atomic.op), atomic.width},
                           {place.offset, atomic.operand});
    copy_bytes(stream.append(body::Atomic{place, result != nullptr}, sizeof atomic), bytes_of(atomic));
    if (result) expect_reply({static_cast<std::byte*>(result), atomic.width}, pending);
}

bool RmaEngine::drain(Pending& pending) {
    if (is_complete()) return false;
    request_confirmation(pending);
    return true;
}

void RmaEngine::request_confirmation(Pending& pending) {
    stream.append(body::Get{});
    expect_reply({}, &pending);
}

void RmaEngine::send_disconnect() {
    stream.append(body::Disconnect{});
    stream.request_immediate_ack();
}

/// Empty if it is not exposed.
std::span<std::byte> RmaEngine::memory_of(Id segment) const {
    const auto found = exposed_.find(segment);
    return found == exposed_.end() ? std::span<std::byte>() : found->second;
}

inline std::byte* RmaEngine::locate(std::span<std::byte> memory, std::uint64_t offset,
                                    std::size_t size) const {
    if (memory.empty() || size > memory.size() || offset > memory.size() - size)
        fail("rank {} reaches for memory outside any segment", node);
    return memory.data() + offset;
}

std::byte* RmaEngine::locate(Place place, std::size_t size) const {
    return locate(memory_of(place.segment), place.offset, size);
}

std::byte* RmaEngine::reply_destination(const Message& reply, std::size_t ahead) const {
    if (ahead >= outstanding_.size() || outstanding_[ahead].destination.size() != reply.size)
        fail("a reply fits no request");
    return outstanding_[ahead].destination.data();
}

void RmaEngine::finish_reply() {
    if (outstanding_.empty()) fail("a reply fits no request");
    if (Pending* pending = outstanding_.front().pending) pending->fetch_sub(1, std::memory_order_release);
    outstanding_.pop_front();
}

inline void RmaEngine::require_aligned(std::uint64_t offset, std::uint32_t width) const {
    if ((width != 4 && width != 8) || (offset & (width - 1)))
        fail("rank {} asks for a misaligned atomic", node);
}

void RmaEngine::run_words(body::Words batch, Bytes payload) {
    if (batch.width > sizeof(Word::value)) fail("rank {} sends a word that is too wide", node);
    const std::span<std::byte> memory = memory_of(batch.segment);
    while (!payload.empty()) {
        const auto word = take<Word>(payload);
        if (payload.size() >= (kWordsAhead + 1) * sizeof word) {
            Bytes later = payload.subspan(kWordsAhead * sizeof word);
            __builtin_prefetch(memory.data() + std::min<std::size_t>(take<Word>(later).offset, memory.size()),
                               1);
        }
        std::byte* address = locate(memory, word.offset, batch.width);
        if (batch.operation == body::Words::kStore) {
            std::atomic_thread_fence(std::memory_order_release); // earlier puts are seen first
            move_bytes(address, bytes_of(word.value).first(batch.width));
        } else {
            require_aligned(word.offset, batch.width);
            Atomic{static_cast<Atomic::Op>(batch.operation), batch.width, word.value}.apply(address);
        }
    }
}

void RmaEngine::run_get(const body::Get& get) {
    if (get.length > kMaxPayload) fail("rank {} asks for too much at once", node);
    reply(get.length ? Bytes(locate(get.place, get.length), get.length) : Bytes());
}

void RmaEngine::run_atomic(const body::Atomic& request, Bytes payload) {
    const auto atomic = take<Atomic>(payload);
    require_aligned(request.place.offset, atomic.width);
    const std::uint64_t before = atomic.apply(locate(request.place, atomic.width));
    if (request.fetches) atomic.deliver(before, stream.append(body::Reply{}, atomic.width));
}

void RmaEngine::deliver(const Message& message, Bytes payload) {
    switch (message.kind) {
        case kPut:
            std::atomic_thread_fence(std::memory_order_release); // earlier puts are seen first
            return move_bytes(locate(body_of<body::Put>(message).place, payload.size()), payload);
        case kGet: return run_get(body_of<body::Get>(message));
        case kWords: return run_words(body_of<body::Words>(message), payload);
        case kAtomic: return run_atomic(body_of<body::Atomic>(message), payload);
        case kReply: move_bytes(reply_destination(message), payload); return finish_reply();
        case kPlacedReply: return finish_reply();
        case kNoOp: return;
        case kDisconnect: disconnected_ = true; return;
        default: return receiver_.receive(node, message, payload);
    }
}

void RmaEngine::receive_packet(const PacketHeader& header, Bytes messages) {
    stream.receive_packet(header, messages,
                          [this](const Message& message, Bytes payload) { deliver(message, payload); });
}

std::byte* RmaEngine::destination(const PacketHeader& header, const Message& message) {
    const std::optional<std::size_t> ahead = stream.distance_ahead(header);
    if (!ahead) return nullptr;
    if (message.kind == kPut) return locate(body_of<body::Put>(message).place, message.size);
    return message.kind == kReply ? reply_destination(message, *ahead) : nullptr;
}

void RmaEngine::receive_in_place(const PacketHeader& header, const Message& placed) {
    receive_packet(
        header, bytes_of(placed.kind == kReply ? message_of(body::PlacedReply{}) : message_of(body::NoOp{})));
}

} // namespace yasmin::runtime::transport
