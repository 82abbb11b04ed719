#include "runtime/transport/tcp/conversation.hpp"

#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime::tcp {

void Conversation::append(Message message, Bytes payload) {
    message.size = payload.size();
    if (payload.size() > Endpoint::kMostCopied) return stream.append_borrowing(message, payload.data());
    move_bytes(stream.append(message), payload);
}

void Conversation::await(std::span<std::byte> destination, Pending* pending) {
    awaited_.push_back({destination, pending});
    if (pending) pending->fetch_add(1, std::memory_order_relaxed);
    unconfirmed_ = false;
}

void Conversation::put(Place place, Bytes source) {
    unconfirmed_ = true;
    for (std::size_t done = 0; done < source.size(); done += kMaxPayload) {
        append({.kind = kPut, .place = {place.segment, place.offset + done}},
               source.subspan(done, std::min(source.size() - done, kMaxPayload)));
    }
}

void Conversation::get(Place place, std::span<std::byte> destination, Pending* pending) {
    for (std::size_t done = 0; done < destination.size(); done += kMaxPayload) {
        const std::size_t size = std::min(destination.size() - done, kMaxPayload);
        stream.append({.kind = kGet, .place = {place.segment, place.offset + done}, .token = size});
        await(destination.subspan(done, size), pending);
    }
}

void Conversation::atomic(Place place, const Atomic& atomic, void* result, Pending* pending) {
    append({.kind = kAtomic, .flags = result != nullptr, .place = place}, bytes_of(atomic));
    unconfirmed_ = true;
    if (result) await({static_cast<std::byte*>(result), atomic.width}, pending);
}

bool Conversation::drain(Pending& pending) {
    if (settled()) return false;
    stream.append({.kind = kGet});
    await({}, &pending);
    return true;
}

void Conversation::say_farewell() {
    stream.append({.kind = kFarewell});
    stream.hurry();
}

std::byte* Conversation::locate(Place place, std::size_t size) const {
    const auto found = exposed_.find(place.segment);
    if (found == exposed_.end() || size > found->second.size() ||
        place.offset > found->second.size() - size) {
        fail("rank {} reaches for memory outside any segment", node);
    }
    return found->second.data() + place.offset;
}

std::byte* Conversation::reply_destination(const Message& reply) const {
    if (awaited_.empty() || awaited_.front().destination.size() != reply.size)
        fail("a reply fits no request");
    return awaited_.front().destination.data();
}

void Conversation::finish_reply() {
    if (Pending* pending = awaited_.front().pending) pending->fetch_sub(1, std::memory_order_release);
    awaited_.pop_front();
}

void Conversation::run_atomic(const Message& message, Bytes payload) {
    const auto atomic = take<Atomic>(payload);
    if ((atomic.width != 4 && atomic.width != 8) || (message.place.offset & (atomic.width - 1))) {
        fail("rank {} asks for a misaligned atomic", node);
    }
    const std::uint64_t before = atomic.apply(locate(message.place, atomic.width));
    if (message.flags) atomic.deliver(before, stream.append({.kind = kReply, .size = atomic.width}));
}

void Conversation::deliver(const Message& message, Bytes payload) {
    switch (message.kind) {
        case kPut:
            std::atomic_thread_fence(std::memory_order_release); // earlier puts are seen first
            return move_bytes(locate(message.place, payload.size()), payload);
        case kGet:
            if (message.token > kMaxPayload) fail("rank {} asks for too much at once", node);
            return append({.kind = kReply}, message.token
                                                ? Bytes(locate(message.place, message.token), message.token)
                                                : Bytes());
        case kAtomic: return run_atomic(message, payload);
        case kReply: move_bytes(reply_destination(message), payload); return finish_reply();
        case kFarewell: left_ = true; return;
        default: return receiver_.receive(node, message, payload);
    }
}

void Conversation::arrive(const PacketHeader& header, Bytes messages) {
    stream.arrive(header, messages,
                  [this](const Message& message, Bytes payload) { deliver(message, payload); });
}

std::byte* Conversation::destination(const PacketHeader& header, const Message& message) {
    if (!stream.is_due(header)) return nullptr;
    if (message.kind == kPut) return locate(message.place, message.size);
    return message.kind == kReply ? reply_destination(message) : nullptr;
}

void Conversation::arrive_in_place(const PacketHeader& header, const Message& placed) {
    const auto finish = [&] {
        if (placed.kind == kReply) finish_reply();
    };
    stream.arrive_in_place(header, finish,
                           [this](const Message& message, Bytes payload) { deliver(message, payload); });
}

} // namespace yasmin::runtime::tcp
