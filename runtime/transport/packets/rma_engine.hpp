#pragma once

#include <map>

#include "runtime/transport/packets/runs.hpp"
#include "runtime/transport/packets/stream.hpp"

namespace yasmin::runtime::transport {

/// The memory that a node has opened to the others.
using Exposed = std::map<Id, std::span<std::byte>>;

/// One-sided operations as messages of a stream: starts this side's, and carries out the other side's.
/// Does no I/O.
class RmaEngine {
public:
    RmaEngine(Node other, BufferPool& pool, const Exposed& exposed, Receiver& receiver)
        : stream(pool), node(other), exposed_(exposed), receiver_(receiver) {}

    /// Whether an operation takes only a Word on the wire, if it follows one like it.
    static bool is_word(Bytes source) { return source.size() == 8 || source.size() == 4; }
    static bool is_word(const Atomic& atomic, const void* result) {
        return !result && atomic.op != Atomic::Op::compare_swap;
    }

    void put(Place place, Bytes source, Order order = Order::kept);
    void get(Place place, std::span<std::byte> destination, Pending* pending, Order order = Order::kept);
    void atomic(Place place, const Atomic& atomic, void* result, Pending* pending);
    void fence() { runs_.end(); }
    /// Requests a confirmation, unless everything is known to have taken effect. Tells whether it did.
    bool drain(Pending& pending);
    void request_confirmation(Pending& pending);
    /// The caller will know by other means that the puts so far have taken effect.
    void leave_confirming_to_caller() { unconfirmed_ = false; }
    void send_disconnect();

    bool is_complete() const { return !unconfirmed_ && outstanding_.empty(); }
    std::size_t replies_outstanding() const { return outstanding_.size(); }
    bool has_disconnected() const { return disconnected_; }

    /// Has large transfers cut finely enough to be striped over this many links.
    void expect_links(std::size_t count) { links_ = count; }

    void receive_packet(const PacketHeader& header, Bytes messages);
    /// Where the payload of a packet's single message belongs, or null if it cannot go there now.
    std::byte* destination(const PacketHeader& header, const Message& message);
    void receive_in_place(const PacketHeader& header, const Message& message);

    Stream stream;
    const Node node;

protected:
    Runs runs_;

private:
    struct OutstandingReply {
        std::span<std::byte> destination;
        Pending* pending;
    };

    void expect_reply(std::span<std::byte> destination, Pending* pending);
    std::size_t piece_of(std::size_t size) const;
    void append_word(body::Words batch, Word word);
    void start_words(body::Words batch, Word word);
    void put_bytes(Place place, Bytes source, Order order);
    void reply(Bytes payload);
    void deliver(const Message& message, Bytes payload);
    std::span<std::byte> memory_of(Id segment) const;
    std::byte* locate(std::span<std::byte> memory, std::uint64_t offset, std::size_t size) const;
    std::byte* locate(Place place, std::size_t size) const;
    std::byte* reply_destination(const Message& reply, std::size_t ahead = 0) const;
    void finish_reply();
    void require_aligned(std::uint64_t offset, std::uint32_t width) const;
    void run_get(const body::Get& get);
    void run_atomic(const body::Atomic& request, Bytes payload);
    void run_words(body::Words batch, Bytes payload);

    const Exposed& exposed_;
    Receiver& receiver_;
    std::deque<OutstandingReply> outstanding_;
    std::size_t links_ = 1;
    bool unconfirmed_ = false; // something has started since the last operation that is answered
    bool disconnected_ = false;
};

} // namespace yasmin::runtime::transport
