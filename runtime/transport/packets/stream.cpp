#include "runtime/transport/packets/stream.hpp"

#include <algorithm>

namespace yasmin::runtime::transport {

void Stream::make_room(std::size_t size) {
    if (open_.used + size > kBatch) seal();
    if (open_.used + size <= open_.buffer.capacity) return;
    pool_.grow(open_.buffer, open_.used, std::max(open_.used + size, std::min(8 * open_.used, kBatch)));
}

void Stream::seal() {
    if (open_.used == 0) return;
    backlog_ += open_.size();
    if (!spare_) spare_ = std::make_shared<Packet>();
    *spare_ = std::exchange(open_, {});
    send_queue_.push_back(std::move(spare_));
    run_kind_ = 0;
}

void Stream::append_borrowing(const Message& message, const std::byte* payload, bool unordered) {
    seal();
    const std::uint8_t reorder_limit =
        unordered && run_kind_ == message.kind ? std::min(run_reorder_limit_ + 1, 255) : 0;
    open_ = {.buffer = pool_.take(sizeof message),
             .used = sizeof message,
             .borrowed = {payload, message.size},
             .flags = PacketHeader::kSingle,
             .reorder_limit = reorder_limit,
             .may_be_unmapped = message.kind == kReply};
    std::memcpy(open_.buffer.bytes.get(), &message, sizeof message);
    seal();
    run_kind_ = message.kind;
    run_reorder_limit_ = reorder_limit;
}

const Stream::Packet* Stream::next_packet() {
    if (!to_retransmit_.empty()) return packet(to_retransmit_.back()).get();
    if (sent_ == acknowledged_ + send_queue_.size()) {
        if (open_.used == 0) return nullptr;
        seal();
    }
    return packet(sent_ + 1).get();
}

[[gnu::flatten]] std::optional<Stream::Outgoing> Stream::next_outgoing(LinkId link) {
    if (!next_packet()) return due_acknowledgement();
    const std::uint64_t number = to_retransmit_.empty() ? ++sent_ : to_retransmit_.back();
    const std::shared_ptr<Packet>& next = packet(number);
    if (to_retransmit_.empty()) {
        in_flight_ += next->size();
    } else {
        to_retransmit_.pop_back();
    }
    next->link = link;
    weight_since_ack_ = 0;
    return Outgoing{
        {static_cast<std::uint32_t>(next->size()), next->flags, next->reorder_limit, 0, number, received_},
        next};
}

std::optional<Stream::Outgoing> Stream::due_acknowledgement() {
    if (weight_since_ack_ < kAckAfter) return {};
    weight_since_ack_ = 0;
    return Outgoing{.header = {.received = received_}};
}

bool Stream::acknowledge_soon() {
    if (weight_since_ack_ > 0) weight_since_ack_ = kAckAfter;
    return weight_since_ack_ > 0;
}

void Stream::retransmit(LinkId link) {
    for (std::uint64_t number = sent_; number > acknowledged_; --number) {
        if (packet(number)->link == link) to_retransmit_.push_back(number);
    }
    std::sort(to_retransmit_.rbegin(), to_retransmit_.rend());
    to_retransmit_.erase(std::unique(to_retransmit_.begin(), to_retransmit_.end()), to_retransmit_.end());
    weight_since_ack_ = kAckAfter; // the last acknowledgement may have been on that link too
}

void Stream::copy_borrowed_from(Bytes memory) {
    for (const std::shared_ptr<Packet>& queued : send_queue_) {
        const std::byte* start = queued->borrowed.data();
        if (std::less()(start, memory.data()) || !std::less()(start, memory.data() + memory.size())) continue;
        pool_.grow(queued->buffer, queued->used, queued->size());
        copy_bytes(queued->buffer.bytes.get() + queued->used, queued->borrowed);
        queued->used += std::exchange(queued->borrowed, {}).size();
    }
}

void Stream::acknowledge(std::uint64_t received) {
    if (received > sent_) fail("a peer acknowledges what was never sent");
    for (; acknowledged_ < received; ++acknowledged_) {
        Packet& oldest = *send_queue_.front();
        backlog_ -= oldest.size();
        in_flight_ -= oldest.size();
        oldest.may_be_unmapped = true;
        if (send_queue_.front().use_count() == 1) {
            pool_.give_back(std::move(oldest.buffer));
            spare_ = std::move(send_queue_.front());
        }
        send_queue_.pop_front();
    }
    while (!to_retransmit_.empty() && to_retransmit_.back() <= acknowledged_) to_retransmit_.pop_back();
}

void Stream::handle(const PacketHeader& header, Bytes messages, Deliver deliver) {
    ++received_;
    weight_since_ack_ += header.flags & PacketHeader::kAckAtOnce ? kAckAfter : header.size + kPacketWeight;
    while (!messages.empty()) {
        const auto message = take<Message>(messages);
        if (message.size > messages.size()) fail("a message is longer than its packet");
        deliver(message, messages.first(message.size));
        messages = messages.subspan(message.size);
    }
}

void Stream::hold_out_of_order(const PacketHeader& header, Bytes messages) {
    if (reorder_buffer_.contains(header.number)) return;
    Buffer copy = pool_.take(messages.size());
    copy_bytes(copy.bytes.get(), messages);
    reorder_buffer_.emplace(header.number, OutOfOrder{header, std::move(copy), messages.size()});
}

void Stream::receive_packet(const PacketHeader& header, Bytes messages, Deliver deliver) {
    acknowledge(header.received);
    if (header.number <= received_) {
        if (header.number != 0) weight_since_ack_ = kAckAfter; // the sender does not know that it got through
        return;
    }
    if (header.number > received_ + 1) return hold_out_of_order(header, messages);
    handle(header, messages, deliver);
    while (!reorder_buffer_.empty() && reorder_buffer_.begin()->first == received_ + 1) {
        OutOfOrder held = std::move(reorder_buffer_.extract(reorder_buffer_.begin()).mapped());
        handle(held.header, {held.messages.bytes.get(), held.size}, deliver);
        pool_.give_back(std::move(held.messages));
    }
}

std::optional<std::size_t> Stream::distance_ahead(const PacketHeader& header) const {
    const std::uint64_t ahead = header.number - received_ - 1;
    if (header.number <= received_ || ahead > header.reorder_limit || reorder_buffer_.contains(header.number))
        return {};
    return ahead;
}

} // namespace yasmin::runtime::transport
