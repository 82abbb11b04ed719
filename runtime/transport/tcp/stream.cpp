#include "runtime/transport/tcp/stream.hpp"

namespace yasmin::runtime::tcp {
namespace {

// Acknowledgements ride on packets going the other way. One travels alone only when this much has
// arrived unanswered, with each packet counted as a little more than its bytes.
constexpr std::size_t kAckAfter = 512 << 10;
constexpr std::size_t kPacketWeight = 4 << 10;

} // namespace

void Stream::make_room(std::size_t size) {
    if (open_.used + size > kBatch) seal();
    if (open_.used + size <= open_.buffer.capacity) return;
    pool_.grow(open_.buffer, open_.used, std::max(open_.used + size, std::min(8 * open_.used, kBatch)));
}

void Stream::seal() {
    if (open_.used == 0) return;
    backlog_ += open_.used + open_.borrowed.size();
    kept_.push_back(std::make_shared<Packet>(std::exchange(open_, {})));
}

void Stream::append_borrowing(const Message& message, const std::byte* payload) {
    seal();
    open_ = {pool_.take(sizeof message), sizeof message, {payload, message.size}, PacketHeader::kSingle};
    std::memcpy(open_.buffer.bytes.get(), &message, sizeof message);
    seal();
}

std::optional<Stream::Departure> Stream::next_departure() {
    if (departed_ == acknowledged_ + kept_.size()) seal();
    Departure departure{.header = {.received = received_}};
    if (departed_ < acknowledged_ + kept_.size()) {
        departure.packet = kept_[departed_++ - acknowledged_];
        departure.header.size = departure.packet->used + departure.packet->borrowed.size();
        departure.header.flags = departure.packet->flags;
        departure.header.number = departed_;
    } else if (untold_ < kAckAfter) {
        return {};
    }
    untold_ = 0;
    return departure;
}

void Stream::rewind() {
    departed_ = acknowledged_;
    untold_ = kAckAfter; // the last acknowledgement may have died with the socket
}

void Stream::acknowledge(std::uint64_t received) {
    if (received > acknowledged_ + kept_.size()) fail("a peer acknowledges what was never sent");
    for (; acknowledged_ < received; ++acknowledged_) {
        Packet& packet = *kept_.front();
        backlog_ -= packet.used + packet.borrowed.size();
        if (kept_.front().use_count() == 1) pool_.give_back(std::move(packet.buffer));
        kept_.pop_front();
    }
    departed_ = std::max(departed_, acknowledged_);
}

void Stream::count_arrival(const PacketHeader& header) {
    ++received_;
    untold_ += header.flags & PacketHeader::kAckAtOnce ? kAckAfter : header.size + kPacketWeight;
}

void Stream::handle(const PacketHeader& header, Bytes messages, Deliver deliver) {
    count_arrival(header);
    while (!messages.empty()) {
        const auto message = take<Message>(messages);
        if (message.size > messages.size()) fail("a message is longer than its packet");
        deliver(message, messages.first(message.size));
        messages = messages.subspan(message.size);
    }
}

void Stream::handle_early_ones(Deliver deliver) {
    while (!early_.empty() && early_.begin()->first <= received_ + 1) {
        const auto early = early_.extract(early_.begin());
        if (is_due(early.mapped().header)) handle(early.mapped().header, early.mapped().messages, deliver);
    }
}

void Stream::arrive(const PacketHeader& header, Bytes messages, Deliver deliver) {
    acknowledge(header.received);
    if (is_due(header)) {
        handle(header, messages, deliver);
        handle_early_ones(deliver);
    } else if (header.number > received_) {
        early_.try_emplace(header.number, Early{header, {messages.begin(), messages.end()}});
    } else if (header.number != 0) {
        untold_ = kAckAfter; // the sender does not know that it got through
    }
}

void Stream::arrive_in_place(const PacketHeader& header, FunctionRef<void()> finish, Deliver deliver) {
    acknowledge(header.received);
    count_arrival(header);
    finish();
    handle_early_ones(deliver);
}

} // namespace yasmin::runtime::tcp
