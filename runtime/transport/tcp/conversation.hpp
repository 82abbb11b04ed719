#pragma once

#include <unordered_map>

#include "runtime/transport/tcp/link.hpp"

namespace yasmin::runtime::tcp {

/// The memory that a node has opened to the others.
using Exposed = std::unordered_map<Id, std::span<std::byte>>;

/// One-sided operations as messages of a stream: starts this side's, and carries out the other side's.
/// Does no I/O.
class Conversation : public Link::Sink {
public:
    Conversation(Node other, BufferPool& pool, const Exposed& exposed, Receiver& receiver)
        : stream(pool), node(other), exposed_(exposed), receiver_(receiver) {}

    void put(Place place, Bytes source);
    void get(Place place, std::span<std::byte> destination, Pending* pending);
    void atomic(Place place, const Atomic& atomic, void* result, Pending* pending);
    /// Asks for a receipt, unless everything is known to have taken effect. Tells whether it did.
    bool drain(Pending& pending);
    void say_farewell();

    bool settled() const { return !unconfirmed_ && awaited_.empty(); }
    std::size_t replies_awaited() const { return awaited_.size(); }
    bool other_side_has_left() const { return left_; }

    void arrive(const PacketHeader& header, Bytes messages) override;
    std::byte* destination(const PacketHeader& header, const Message& message) override;
    void arrive_in_place(const PacketHeader& header, const Message& message) override;

    Stream stream;
    const Node node;

private:
    struct Awaited {
        std::span<std::byte> destination;
        Pending* pending;
    };

    void await(std::span<std::byte> destination, Pending* pending);
    void append(Message message, Bytes payload);
    void deliver(const Message& message, Bytes payload);
    std::byte* locate(Place place, std::size_t size) const;
    std::byte* reply_destination(const Message& reply) const;
    void finish_reply();
    void run_atomic(const Message& message, Bytes payload);

    const Exposed& exposed_;
    Receiver& receiver_;
    std::deque<Awaited> awaited_;
    bool unconfirmed_ = false; // something has started since the last operation that is answered
    bool left_ = false;
};

} // namespace yasmin::runtime::tcp
