#pragma once

#include <deque>
#include <map>
#include <optional>

#include "runtime/transport/packets/buffer.hpp"
#include "runtime/transport/packets/wire.hpp"

namespace yasmin::runtime::transport {

/// A reliable, ordered stream between two endpoints: a sliding window with cumulative acknowledgements and a
/// reorder buffer. It outlives the links that carry it. Packets are numbered and kept until acknowledged;
/// whatever order and however often they arrive, each is handled once, in turn. Does no I/O.
class Stream {
public:
    /// Identifies a link.
    using LinkId = const void*;

    struct Packet {
        Buffer buffer;
        std::size_t used = 0;
        Bytes borrowed; // follows the buffer's bytes
        std::uint8_t flags = 0, reorder_limit = 0;
        bool may_be_unmapped = false; // if the borrowed bytes are gone, the other side has had them
        LinkId link = nullptr;

        Bytes own() const { return {buffer.bytes.get(), used}; }
        std::size_t size() const { return used + borrowed.size(); }
    };

    /// What to write to a link. It stays valid even if the packet is acknowledged meanwhile.
    struct Outgoing {
        PacketHeader header;
        std::shared_ptr<const Packet> packet; // null for a bare acknowledgement
    };

    using Deliver = FunctionRef<void(const Message&, Bytes payload)>;

    explicit Stream(BufferPool& pool) : pool_(pool) {}

    /// Returns the room for the payload.
    std::byte* append(const Message& message) {
        std::byte* start = reserve(message.size);
        std::memcpy(start, &message, sizeof message);
        return start + sizeof message;
    }
    template <MessageBody Body>
    [[gnu::always_inline]] std::byte* append(const Body& body, std::uint32_t size = 0) {
        std::byte* start = reserve(size);
        // Word by word: reading back in one piece what was just stored in several stalls the processor.
        const auto [head, first, second, third] = words_of(body, size);
        const auto write = [&](auto... words) {
            ((std::memcpy(start, &words, sizeof words), start += sizeof words), ...);
        };
        write(head, first, second, third);
        return start;
    }
    /// Lengthens the payload of the last message, and returns the new room. Null unless that message has
    /// this body, and its packet has the room.
    template <MessageBody Body>
    [[gnu::always_inline]] std::byte* extend(const Body& body, std::uint32_t size) {
        if (open_.used == 0 || open_.used + size > std::min(open_.buffer.capacity, kBatch)) return nullptr;
        std::byte* last = open_.buffer.bytes.get() + last_start_;
        // Member by member, so that `body` can stay in registers.
        Bytes last_body{last + offsetof(Message, body), sizeof body};
        if (last[offsetof(Message, kind)] != std::byte{Body::kKind} || take<Body>(last_body) != body)
            return nullptr;
        const auto payload = static_cast<std::uint32_t>(open_.used + size - last_start_ - sizeof(Message));
        std::memcpy(last + offsetof(Message, size), &payload, sizeof payload);
        return open_.buffer.bytes.get() + std::exchange(open_.used, open_.used + size);
    }
    /// The payload must stay readable until the other side has it. If `unordered`, it may be placed ahead
    /// of the borrowed payloads of its kind that come just before it.
    void append_borrowing(const Message& message, const std::byte* payload, bool unordered);
    /// Has the other side acknowledge the message just appended without delay.
    void request_immediate_ack() { open_.flags |= PacketHeader::kAckAtOnce; }
    void request_acknowledgement() {
        append(body::NoOp{});
        request_immediate_ack();
    }
    /// What is appended from here on goes into another packet.
    void seal();

    /// Numbers of packets.
    std::uint64_t newest() const { return acknowledged_ + send_queue_.size() + (open_.used > 0); }
    std::uint64_t sent() const { return sent_; }
    std::uint64_t acknowledged() const { return acknowledged_; }

    /// The packet that is next to be sent, if any.
    const Packet* next_packet();
    bool has_outgoing() const {
        return !to_retransmit_.empty() || sent_ < newest() || weight_since_ack_ >= kAckAfter;
    }
    /// That packet or, failing that, an acknowledgement that is due.
    std::optional<Outgoing> next_outgoing(LinkId link = nullptr);
    std::optional<Outgoing> due_acknowledgement();
    /// Makes an acknowledgement due if anything has arrived since the last one, and tells whether so.
    bool acknowledge_soon();
    /// What a link has carried is sent again, unless it is acknowledged first.
    void retransmit(LinkId link);
    /// Replaces the payloads that are borrowed from this memory with copies.
    void copy_borrowed_from(Bytes memory);

    /// Takes a whole packet. Throws if it is malformed.
    void receive_packet(const PacketHeader& header, Bytes messages, Deliver deliver);
    /// If the payload of this packet may go into place now: how many packets before it are not handled yet.
    std::optional<std::size_t> distance_ahead(const PacketHeader& header) const;

    /// Bytes that are sealed into packets and not yet acknowledged.
    std::size_t backlog() const { return backlog_; }
    /// The same, with those that are not sealed yet.
    std::size_t unacknowledged() const { return backlog_ + open_.used; }
    /// The bytes that have been sent and are not acknowledged. The other side may have to hold that much
    /// until a gap is filled.
    std::size_t in_flight() const { return in_flight_; }
    bool has_retransmissions() const { return !to_retransmit_.empty(); }
    bool idle() const { return send_queue_.empty() && open_.used == 0; }

private:
    static constexpr std::size_t kBatch = 64 << 10;
    // Acknowledgements ride on packets going the other way. One travels alone only when this much has
    // arrived unanswered, with each packet counted as a little more than its bytes.
    static constexpr std::size_t kAckAfter = Endpoint::kAckInterval, kPacketWeight = 4 << 10;

    struct OutOfOrder {
        PacketHeader header;
        Buffer messages;
        std::size_t size;
    };

    /// Room for a message and its payload.
    [[gnu::always_inline]] std::byte* reserve(std::uint32_t payload) {
        const std::size_t size = sizeof(Message) + payload;
        if (open_.used + size > std::min(open_.buffer.capacity, kBatch)) make_room(size);
        last_start_ = std::exchange(open_.used, open_.used + size);
        return open_.buffer.bytes.get() + last_start_;
    }
    void make_room(std::size_t size);
    void acknowledge(std::uint64_t received);
    void handle(const PacketHeader& header, Bytes messages, Deliver deliver);
    void hold_out_of_order(const PacketHeader& header, Bytes messages);
    const std::shared_ptr<Packet>& packet(std::uint64_t number) {
        return send_queue_[number - acknowledged_ - 1];
    }

    BufferPool& pool_;
    Packet open_;
    std::size_t last_start_ = 0;                     // of the last message in it
    std::shared_ptr<Packet> spare_;                  // saves an allocation for each packet
    std::deque<std::shared_ptr<Packet>> send_queue_; // the first has the number acknowledged_ + 1
    std::vector<std::uint64_t> to_retransmit_;       // in descending order
    std::uint64_t acknowledged_ = 0, sent_ = 0;
    std::size_t backlog_ = 0, in_flight_ = 0;
    std::uint8_t run_kind_ = 0, run_reorder_limit_ = 0; // of the last packet, if it borrows

    std::uint64_t received_ = 0;
    std::map<std::uint64_t, OutOfOrder> reorder_buffer_;
    std::size_t weight_since_ack_ = 0; // weight of what arrived since the last acknowledgement left
};

} // namespace yasmin::runtime::transport
