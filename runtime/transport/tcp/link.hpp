#pragma once

#include "base/fd.hpp"
#include "base/handshake.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/transport/packets/rma_engine.hpp"
#include "runtime/transport/tcp/bandwidth.hpp"
#include "runtime/transport/tcp/greeting.hpp"
#include "runtime/transport/tcp/watchdog.hpp"

namespace yasmin::runtime::transport::tcp {

/// One socket: its handshake, and then packets in and out. It is in `poller`, tagged with its own address.
class Link {
public:
    /// The most packets in one write. The kernel takes one long write far better than several short ones.
    static constexpr std::size_t kMaxGathered = 16;

    /// For an accepted socket, only the `to` of the greeting counts: the peer's must be the same.
    Link(Fd socket, bool outbound, const Greeting& greeting, const Secret& secret, Poller& poller,
         BufferPool& pool);
    Link(const Link&) = delete;
    ~Link();

    bool outbound() const { return outbound_; }
    bool authenticated() const { return handshake_.authenticated(); }
    /// That of an accepted link is to be trusted only once it is authenticated.
    const Greeting& greeting() const { return greeting_; }
    std::uint32_t own_interface() const { return outbound_ ? greeting().origin : greeting().target; }
    std::uint32_t other_interface() const { return outbound_ ? greeting().target : greeting().origin; }
    int socket() const { return socket_.get(); }
    /// The errno that broke the link, or 0.
    int failure() const { return failure_; }
    bool is_unreachable() const {
        return failure_ == ETIMEDOUT || failure_ == EHOSTUNREACH || failure_ == ENETUNREACH;
    }
    void set_failure(int reason) { failure_ = failure_ ? failure_ : reason; }

    /// Takes the handshake as far as the socket allows.
    void continue_handshake();
    /// Reads for a bounded time. Tells whether anything came.
    bool read(RmaEngine& engine);
    /// Gives back the input buffer, if it holds nothing.
    void free_input();

    /// Writes what is queued, as far as the socket takes it. True when nothing is left.
    bool finish_writing();
    bool is_writing() const { return !queued_.empty(); }
    void queue(Stream::Outgoing outgoing) { queued_.push_back(std::move(outgoing)); }
    /// Queues a packet that the other side will echo, so that the estimator can time it.
    void queue_timed(Stream::Outgoing outgoing);

    BandwidthEstimator bandwidth;
    Watchdog watchdog;
    /// It has stopped answering, and other links carry its share.
    bool failed_over = false;
    /// A packet has asked for answers over this link.
    bool primary_requested = false;

private:
    bool step_handshake(Bytes input);
    std::size_t receive(std::span<std::byte> first, std::span<std::byte> second = {});
    std::size_t read_into_buffer(std::size_t& asked);
    std::size_t read_into_place(RmaEngine& engine, std::size_t& asked);
    void parse(RmaEngine& engine);
    void note_arrival(const PacketHeader& header);
    bool write_some();
    void note_unreadable_source(std::size_t packets);
    void watch_writes(bool on);

    Fd socket_;
    Greeting greeting_;
    Handshake handshake_;
    Poller& poller_;
    BufferPool& pool_;
    bool outbound_, watching_writes_;
    int failure_ = 0;

    Buffer input_;
    std::size_t filled_ = 0;
    struct Placing {
        PacketHeader header;
        Message message;
        std::size_t done = 0;
    };
    std::optional<Placing> placing_;

    std::vector<Stream::Outgoing> queued_;
    std::size_t written_ = 0; // of the first of them
    bool source_unmapped_ = false, writes_singly_ = false;
    std::uint16_t timed_arrivals_ = 0, echoed_ = 0;
};

} // namespace yasmin::runtime::transport::tcp
