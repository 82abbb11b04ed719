#pragma once

#include <deque>
#include <map>
#include <optional>

#include "runtime/transport/packets/buffer.hpp"
#include "runtime/transport/packets/wire.hpp"

namespace yasmin::runtime::transport {

/// The conversation between two endpoints, which outlives the links that carry it. Packets are numbered
/// and kept until acknowledged; whatever order and however often they arrive, each is handled once, in
/// turn. Does no I/O.
class Stream {
public:
    /// Tells links apart.
    using Carrier = const void*;

    struct Packet {
        Buffer buffer;
        std::size_t used = 0;
        Bytes borrowed; // follows the buffer's bytes
        std::uint8_t flags = 0, slack = 0;
        bool may_vanish = false; // if the borrowed bytes are gone, the other side has had them
        Carrier carrier = nullptr;

        Bytes own() const { return {buffer.bytes.get(), used}; }
        std::size_t size() const { return used + borrowed.size(); }
    };

    /// What to write to a link. It stays valid even if the packet is acknowledged meanwhile.
    struct Departure {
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
        if (last[offsetof(Message, kind)] != std::byte{Body::kKind} ||
            std::memcmp(last + kBodyOffset, &body, sizeof body) != 0)
            return nullptr;
        const auto payload = static_cast<std::uint32_t>(open_.used + size - last_start_ - sizeof(Message));
        std::memcpy(last + offsetof(Message, size), &payload, sizeof payload);
        return open_.buffer.bytes.get() + std::exchange(open_.used, open_.used + size);
    }
    /// The payload must stay readable until the other side has it. If `unordered`, it may be placed ahead
    /// of the borrowed payloads of its kind that come just before it.
    void append_borrowing(const Message& message, const std::byte* payload, bool unordered);
    /// Has the other side acknowledge the message just appended without delay.
    void hurry() { open_.flags |= PacketHeader::kAckAtOnce; }
    void ask_for_acknowledgement() {
        append(body::NoOp{});
        hurry();
    }
    /// What is appended from here on goes into another packet.
    void seal();

    /// Numbers of packets.
    std::uint64_t newest() const { return acknowledged_ + kept_.size() + (open_.used > 0); }
    std::uint64_t departed() const { return departed_; }
    std::uint64_t acknowledged() const { return acknowledged_; }

    /// The packet that is next to depart, if any.
    const Packet* next_packet();
    bool has_departure() const { return !recalled_.empty() || departed_ < newest() || untold_ >= kAckAfter; }
    /// That packet or, failing that, an acknowledgement that is due.
    std::optional<Departure> next_departure(Carrier carrier = nullptr);
    std::optional<Departure> due_acknowledgement();
    /// Makes an acknowledgement due if anything has arrived since the last one, and tells whether so.
    bool acknowledge_soon();
    /// What a link has carried departs again, unless it is acknowledged first.
    void recall(Carrier carrier);

    /// Takes a whole packet. Throws if it is malformed.
    void arrive(const PacketHeader& header, Bytes messages, Deliver deliver);
    /// If the payload of this packet may go into place now: how many packets before it are not handled yet.
    std::optional<std::size_t> lead_of(const PacketHeader& header) const;

    /// Bytes that are sealed into packets and not yet acknowledged.
    std::size_t backlog() const { return backlog_; }
    /// The same, with those that are not sealed yet.
    std::size_t unacknowledged() const { return backlog_ + open_.used; }
    /// The bytes that have departed and are not acknowledged. The other side may have to hold that much
    /// until a gap is filled.
    std::size_t in_flight() const { return in_flight_; }
    bool has_recalled() const { return !recalled_.empty(); }
    bool idle() const { return kept_.empty() && open_.used == 0; }

private:
    static constexpr std::size_t kBatch = 64 << 10;
    // Acknowledgements ride on packets going the other way. One travels alone only when this much has
    // arrived unanswered, with each packet counted as a little more than its bytes.
    static constexpr std::size_t kAckAfter = Endpoint::kAckInterval, kPacketWeight = 4 << 10;

    struct Early {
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
    void keep_early(const PacketHeader& header, Bytes messages);
    const std::shared_ptr<Packet>& packet(std::uint64_t number) { return kept_[number - acknowledged_ - 1]; }

    BufferPool& pool_;
    Packet open_;
    std::size_t last_start_ = 0;               // of the last message in it
    std::shared_ptr<Packet> spare_;            // saves an allocation for each packet
    std::deque<std::shared_ptr<Packet>> kept_; // the first has the number acknowledged_ + 1
    std::vector<std::uint64_t> recalled_;      // in descending order
    std::uint64_t acknowledged_ = 0, departed_ = 0;
    std::size_t backlog_ = 0, in_flight_ = 0;
    std::uint8_t run_kind_ = 0, run_slack_ = 0; // of the last packet, if it borrows

    std::uint64_t received_ = 0;
    std::map<std::uint64_t, Early> early_;
    std::size_t untold_ = 0; // weight of what arrived since the last acknowledgement left
};

} // namespace yasmin::runtime::transport
