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
    kept_.push_back(std::move(spare_));
    run_kind_ = 0;
}

void Stream::append_borrowing(const Message& message, const std::byte* payload, bool unordered) {
    seal();
    const std::uint8_t slack = unordered && run_kind_ == message.kind ? std::min(run_slack_ + 1, 255) : 0;
    open_ = {.buffer = pool_.take(sizeof message),
             .used = sizeof message,
             .borrowed = {payload, message.size},
             .flags = PacketHeader::kSingle,
             .slack = slack,
             .may_vanish = message.kind == kReply};
    std::memcpy(open_.buffer.bytes.get(), &message, sizeof message);
    seal();
    run_kind_ = message.kind;
    run_slack_ = slack;
}

const Stream::Packet* Stream::next_packet() {
    if (!recalled_.empty()) return packet(recalled_.back()).get();
    if (departed_ == acknowledged_ + kept_.size()) {
        if (open_.used == 0) return nullptr;
        seal();
    }
    return packet(departed_ + 1).get();
}

[[gnu::flatten]] std::optional<Stream::Departure> Stream::next_departure(Carrier carrier) {
    if (!next_packet()) return due_acknowledgement();
    const std::uint64_t number = recalled_.empty() ? ++departed_ : recalled_.back();
    const std::shared_ptr<Packet>& next = packet(number);
    if (recalled_.empty()) {
        in_flight_ += next->size();
    } else {
        recalled_.pop_back();
    }
    next->carrier = carrier;
    untold_ = 0;
    return Departure{
        {static_cast<std::uint32_t>(next->size()), next->flags, next->slack, 0, number, received_}, next};
}

std::optional<Stream::Departure> Stream::due_acknowledgement() {
    if (untold_ < kAckAfter) return {};
    untold_ = 0;
    return Departure{.header = {.received = received_}};
}

bool Stream::acknowledge_soon() {
    if (untold_ > 0) untold_ = kAckAfter;
    return untold_ > 0;
}

void Stream::recall(Carrier carrier) {
    for (std::uint64_t number = departed_; number > acknowledged_; --number) {
        if (packet(number)->carrier == carrier) recalled_.push_back(number);
    }
    std::sort(recalled_.rbegin(), recalled_.rend());
    recalled_.erase(std::unique(recalled_.begin(), recalled_.end()), recalled_.end());
    untold_ = kAckAfter; // the last acknowledgement may have been on that link too
}

void Stream::acknowledge(std::uint64_t received) {
    if (received > departed_) fail("a peer acknowledges what was never sent");
    for (; acknowledged_ < received; ++acknowledged_) {
        Packet& oldest = *kept_.front();
        backlog_ -= oldest.size();
        in_flight_ -= oldest.size();
        oldest.may_vanish = true;
        if (kept_.front().use_count() == 1) {
            pool_.give_back(std::move(oldest.buffer));
            spare_ = std::move(kept_.front());
        }
        kept_.pop_front();
    }
    while (!recalled_.empty() && recalled_.back() <= acknowledged_) recalled_.pop_back();
}

void Stream::handle(const PacketHeader& header, Bytes messages, Deliver deliver) {
    ++received_;
    untold_ += header.flags & PacketHeader::kAckAtOnce ? kAckAfter : header.size + kPacketWeight;
    while (!messages.empty()) {
        const auto message = take<Message>(messages);
        if (message.size > messages.size()) fail("a message is longer than its packet");
        deliver(message, messages.first(message.size));
        messages = messages.subspan(message.size);
    }
}

void Stream::keep_early(const PacketHeader& header, Bytes messages) {
    if (early_.contains(header.number)) return;
    Buffer copy = pool_.take(messages.size());
    copy_bytes(copy.bytes.get(), messages);
    early_.emplace(header.number, Early{header, std::move(copy), messages.size()});
}

void Stream::arrive(const PacketHeader& header, Bytes messages, Deliver deliver) {
    acknowledge(header.received);
    if (header.number <= received_) {
        if (header.number != 0) untold_ = kAckAfter; // the sender does not know that it got through
        return;
    }
    if (header.number > received_ + 1) return keep_early(header, messages);
    handle(header, messages, deliver);
    while (!early_.empty() && early_.begin()->first == received_ + 1) {
        Early early = std::move(early_.extract(early_.begin()).mapped());
        handle(early.header, {early.messages.bytes.get(), early.size}, deliver);
        pool_.give_back(std::move(early.messages));
    }
}

std::optional<std::size_t> Stream::lead_of(const PacketHeader& header) const {
    const std::uint64_t lead = header.number - received_ - 1;
    if (header.number <= received_ || lead > header.slack || early_.contains(header.number)) return {};
    return lead;
}

} // namespace yasmin::runtime::transport
