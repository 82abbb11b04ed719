#pragma once

#include <deque>
#include <map>
#include <optional>

#include "runtime/transport/tcp/buffer.hpp"
#include "runtime/transport/tcp/wire.hpp"

namespace yasmin::runtime::tcp {

/// The conversation between two endpoints, which outlives the sockets that carry it. Packets are numbered
/// and kept until acknowledged; whatever order and however often they arrive, each is handled once, in
/// turn. Does no I/O.
class Stream {
public:
    struct Packet {
        Buffer buffer;
        std::size_t used = 0;
        Bytes borrowed; // follows the buffer's bytes
        std::uint32_t flags = 0;
    };

    /// What to write to a socket. It stays valid even if the packet is acknowledged meanwhile.
    struct Departure {
        PacketHeader header;
        std::shared_ptr<const Packet> packet; // null for a bare acknowledgement
    };

    using Deliver = FunctionRef<void(const Message&, Bytes payload)>;

    explicit Stream(BufferPool& pool) : pool_(pool) {}

    /// Returns the room for the payload.
    std::byte* append(const Message& message) {
        const std::size_t size = sizeof message + message.size;
        if (open_.used + size > std::min(open_.buffer.capacity, kBatch)) make_room(size);
        std::byte* start = open_.buffer.bytes.get() + open_.used;
        std::memcpy(start, &message, sizeof message);
        open_.used += size;
        return start + sizeof message;
    }
    /// The payload must stay readable until the other side has it.
    void append_borrowing(const Message& message, const std::byte* payload);
    /// Has the other side acknowledge the message just appended without delay.
    void hurry() { open_.flags |= PacketHeader::kAckAtOnce; }

    std::optional<Departure> next_departure();
    /// A socket has died: whatever is not acknowledged departs again.
    void rewind();

    /// Takes a whole packet. Throws if it is malformed.
    void arrive(const PacketHeader& header, Bytes messages, Deliver deliver);
    /// Whether this packet is the next to be handled.
    bool is_due(const PacketHeader& header) const { return header.number == received_ + 1; }
    /// Takes a due packet whose payload went straight into place; `finish` stands for its delivery.
    void arrive_in_place(const PacketHeader& header, FunctionRef<void()> finish, Deliver deliver);

    /// Bytes that are sealed into packets and not yet acknowledged.
    std::size_t backlog() const { return backlog_; }
    bool idle() const { return kept_.empty() && open_.used == 0; }

private:
    static constexpr std::size_t kBatch = 64 << 10;

    struct Early {
        PacketHeader header;
        std::vector<std::byte> messages;
    };

    void make_room(std::size_t size);
    void seal();
    void acknowledge(std::uint64_t received);
    void count_arrival(const PacketHeader& header);
    void handle(const PacketHeader& header, Bytes messages, Deliver deliver);
    void handle_early_ones(Deliver deliver);

    BufferPool& pool_;
    Packet open_;
    std::deque<std::shared_ptr<Packet>> kept_; // the first has the number acknowledged_ + 1
    std::uint64_t acknowledged_ = 0, departed_ = 0;
    std::size_t backlog_ = 0;

    std::uint64_t received_ = 0;
    std::map<std::uint64_t, Early> early_;
    std::size_t untold_ = 0; // weight of what arrived since the last acknowledgement left
};

} // namespace yasmin::runtime::tcp
