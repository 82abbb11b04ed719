#pragma once

#include <deque>
#include <unordered_map>

#include "runtime/ipc/waiter.hpp"
#include "runtime/transport/packets/buffer.hpp"

namespace yasmin::runtime {

/// How a rank's message reaches a server.
enum class Delivery {
    direct,
    synchronising, // by way of its own, so that the receiver sees the lazy writes before it
};

/// A rank's messages: those between the members of a group, and requests to servers with their replies.
class Messaging final : public Receiver {
public:
    struct GroupMessage {
        std::uint64_t signature = 0;
        transport::Buffer buffer;
        std::size_t size = 0;

        std::span<std::byte> bytes() const { return {buffer.bytes.get(), size}; }
    };

    /// The messages of one group from one rank.
    class ReceiveQueue {
        friend class Messaging;
        std::deque<GroupMessage> messages_;
        std::atomic<std::size_t> complete_ = 0;
        Id group_ = 0;
    };

    /// Collects the replies to the messages that carry its id, for as long as it lives.
    class Request {
    public:
        explicit Request(Messaging& messaging, std::span<std::byte> buffer = {});
        Request(const Request&) = delete;
        ~Request();

        /// Sends a message with this request's id to a host's server.
        template <class Body>
        void send(Host host, Body body, Bytes payload = {}, Delivery delivery = Delivery::direct) {
            body.id = id_;
            messaging_.send(host, message_of(body), payload, delivery);
        }

        std::size_t replies() const { return replies_.load(std::memory_order_acquire); }
        /// How much of the buffer has been filled.
        std::size_t filled() const { return filled_.load(std::memory_order_acquire); }
        /// Those of all the replies, which may overtake each other, or-ed together.
        std::uint64_t result() const { return result_; }

    private:
        friend class Messaging;
        Messaging& messaging_;
        std::span<std::byte> buffer_;
        msg::RequestId id_ = 0;
        std::atomic<std::uint64_t> result_ = 0;
        std::atomic<std::size_t> replies_ = 0, filled_ = 0;
    };

    /// Joins `endpoint` to the job, and makes it the main queue of a new network.
    Messaging(std::unique_ptr<Endpoint> endpoint, AddressTable addresses, const Job& job,
              ServerConnection& server, Waiter& waiter);
    ~Messaging() override;

    Network& network() { return *network_; }

    /// Waits only after a long message, if too much is under way.
    void send_to_member(Id group, Node to, std::uint64_t signature, Bytes bytes);
    /// Lasts until the group is forgotten.
    ReceiveQueue& receive_queue(Id group, Node from);
    /// Waits for the next message, which replaces `message`.
    void receive_from_member(ReceiveQueue& queue, GroupMessage& message);
    /// Drops what is left of a group's messages.
    void forget_group(Id group);

    /// Never waits, so the caller must bound what it sends.
    void send_to_rank(Node to, const Message& message, Bytes payload = {});

    /// Sends a request that is answered once, and waits for the result.
    template <class Body>
    std::uint64_t call(Host host, const Body& body, Bytes payload = {},
                       Delivery delivery = Delivery::direct) {
        Request request(*this);
        request.send(host, body, payload, delivery);
        waiter_.until([&] { return request.replies() > 0; });
        return request.result();
    }
    /// Sends a message that is not answered. Waits if that server lags far behind.
    void post(Host host, const Message& message, Delivery delivery);
    /// For a sender that may not await its replies: waits while that server lags far behind. False if the
    /// deadline came first.
    bool await_room(Host host, Time deadline);

    /// A message counts as received once it has taken effect.
    deadlock::Traffic traffic();

private:
    void send(Host host, const Message& message, Bytes payload, Delivery delivery);
    void receive(Node from, const Message& message, Bytes payload) override;
    void lost(Node node, std::string_view reason) override;

    void take(Node from, const msg::Collective& step, Bytes payload);
    void take(Node from, const msg::Reply& reply, Bytes payload);
    void take(Node from, const msg::Posts& piece, Bytes payload) {
        waiter_.posts()->receive(from, piece, payload);
    }
    void take(Node from, const msg::PostCredit& credit, Bytes) { waiter_.posts()->receive(from, credit); }

    using QueueKey = Place; // a group and a sender

    const AddressTable addresses_;
    const Job& job_;
    ServerConnection& server_;
    Waiter& waiter_;
    std::uint64_t sent_ = 0; // under the main queue's latch
    Latch latch_;            // guards the members below; taken after a queue's
    std::uint64_t received_ = 0;
    std::unordered_map<QueueKey, ReceiveQueue, PlaceHash> receive_queues_;
    std::pair<QueueKey, ReceiveQueue*> last_queue_{};
    transport::BufferPool pool_;
    std::unordered_map<msg::RequestId, Request*> requests_;
    msg::RequestId last_id_ = 0;
    std::unordered_map<Host, unsigned> unconfirmed_; // synchronising posts
    std::unique_ptr<Network> network_;
};

} // namespace yasmin::runtime
