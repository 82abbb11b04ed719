#pragma once

#include <deque>
#include <unordered_map>

#include "runtime/ipc/waiter.hpp"
#include "runtime/transport/packets/buffer.hpp"

namespace yasmin::runtime {

/// A rank's messages: letters between the members of a group, and requests to servers with their answers.
class Messaging final : public Receiver {
public:
    /// How a request reaches a server: see Relay.
    enum class Route { direct, relayed };

    struct GroupMessage {
        std::uint64_t signature = 0;
        transport::Buffer buffer;
        std::size_t size = 0;

        std::span<std::byte> bytes() const { return {buffer.bytes.get(), size}; }
    };

    /// The letters of one group from one rank.
    class ReceiveQueue {
        friend class Messaging;
        std::deque<GroupMessage> messages_;
        std::atomic<std::size_t> complete_ = 0;
    };

    /// Collects the answers to requests that carry its token, for as long as it lives.
    class Request {
    public:
        explicit Request(Messaging& messaging, std::span<std::byte> buffer = {});
        Request(const Request&) = delete;
        ~Request();

        /// Sends a request to a host's server, with this inquiry's token.
        void ask(std::uint32_t host, Message request, Bytes payload = {}, Route route = Route::direct);

        std::size_t answers() const { return answers_.load(std::memory_order_acquire); }
        /// How much of the buffer has been filled.
        std::size_t filled() const { return filled_.load(std::memory_order_acquire); }
        /// Those of all the answers, which may come by different roads, or-ed together.
        std::uint64_t result() const { return result_; }

    private:
        friend class Messaging;
        Messaging& messaging_;
        std::span<std::byte> buffer_;
        std::uint64_t token_ = 0;
        std::atomic<std::uint64_t> result_ = 0;
        std::atomic<std::size_t> answers_ = 0, filled_ = 0;
    };

    /// Joins `endpoint` to the job, and makes it the main queue of a new network.
    Messaging(std::unique_ptr<Endpoint> endpoint, AddressTable address_table, const Job& job,
              ServerConnection& server, Waiter& waiter);
    ~Messaging() override;

    Network& network() { return *network_; }

    /// Waits only after a long letter, if too much is under way.
    void send_to_member(Id group, Node to, std::uint64_t signature, Bytes bytes);
    /// Lasts until the group is forgotten.
    ReceiveQueue& receive_queue(Id group, Node from);
    /// Waits for the next letter, which replaces `letter`.
    void receive_from_member(ReceiveQueue& box, GroupMessage& letter);
    /// Drops what is left of a group's letters.
    void forget_group(Id group);

    /// Sends a message that is not answered to a host's server.
    void tell(std::uint32_t host, const Message& message, Bytes payload = {}, Route route = Route::direct);
    /// Sends a request that is answered once, and waits for the result.
    std::uint64_t ask(std::uint32_t host, const Message& request, Bytes payload, Route route = Route::direct);

private:
    void receive(Node from, const Message& message, Bytes payload) override;
    void lost(Node node, std::string_view reason) override;

    void sort_in(Place address, const Message& message, Bytes payload);

    const AddressTable address_table_;
    const Job& job_;
    ServerConnection& server_;
    Waiter& waiter_;
    Latch latch_; // guards the members below; taken after a queue's
    std::unordered_map<Place, ReceiveQueue, PlaceHash> receive_queues_; // by group and sender
    std::pair<Place, ReceiveQueue*> last_queue_{};
    transport::BufferPool pool_;
    std::unordered_map<std::uint64_t, Request*> requests_;
    std::uint64_t tokens_ = 0;
    std::unique_ptr<Network> network_;
};

} // namespace yasmin::runtime
