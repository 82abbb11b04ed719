#pragma once

#include <deque>
#include <unordered_map>

#include "runtime/host/waiter.hpp"

namespace yasmin::runtime {

/// A rank's messages: letters between the members of a group, and requests to servers with their answers.
class Mail final : public Receiver {
public:
    /// How a request reaches a server: see Relay.
    enum class Road { direct, relayed };

    struct Letter {
        std::uint64_t signature = 0;
        std::vector<std::byte> bytes;
    };

    /// Collects the answers to requests that carry its token, for as long as it lives.
    class Inquiry {
    public:
        explicit Inquiry(Mail& mail, std::span<std::byte> buffer = {});
        Inquiry(const Inquiry&) = delete;
        ~Inquiry();

        /// Sends a request to a host's server, with this inquiry's token.
        void ask(std::uint32_t host, Message request, Bytes payload = {}, Road road = Road::direct);

        std::size_t answers() const { return answers_.load(std::memory_order_acquire); }
        /// How much of the buffer has been filled.
        std::size_t filled() const { return filled_.load(std::memory_order_acquire); }
        /// Those of all the answers, which may come by different roads, or-ed together.
        std::uint64_t result() const { return result_; }

    private:
        friend class Mail;
        Mail& mail_;
        std::span<std::byte> buffer_;
        std::uint64_t token_ = 0;
        std::atomic<std::uint64_t> result_ = 0;
        std::atomic<std::size_t> answers_ = 0, filled_ = 0;
    };

    /// Joins `endpoint` to the job, and makes it the main queue of a new network.
    Mail(std::unique_ptr<Endpoint> endpoint, Roster roster, const Job& job, ServerLine& server,
         Waiter& waiter);
    ~Mail() override;

    Network& network() { return *network_; }

    void send_letter(Id group, Node to, std::uint64_t signature, Bytes bytes);
    /// Waits for the next letter of that group from that rank.
    Letter take_letter(Id group, Node from);
    /// Drops what is left of a group's letters.
    void forget_group(Id group);

    /// Sends a message that is not answered to a host's server.
    void tell(std::uint32_t host, const Message& message, Bytes payload = {}, Road road = Road::direct);
    /// Sends a request that is answered once, and waits for the result.
    std::uint64_t ask(std::uint32_t host, const Message& request, Bytes payload, Road road = Road::direct);

private:
    void receive(Node from, const Message& message, Bytes payload) override;
    void lost(Node node, std::string_view reason) override;

    struct Box {
        std::deque<Letter> letters;
        std::atomic<std::size_t> complete = 0;
    };

    const Roster roster_;
    const Job& job_;
    ServerLine& server_;
    Waiter& waiter_;
    Latch latch_;                                     // guards the members below; taken after a queue's
    std::unordered_map<Place, Box, PlaceHash> boxes_; // by group and sender
    std::unordered_map<std::uint64_t, Inquiry*> inquiries_;
    std::uint64_t tokens_ = 0;
    std::unique_ptr<Network> network_;
};

} // namespace yasmin::runtime
