#pragma once

#include "base/fd.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/transport/tcp/handshake.hpp"
#include "runtime/transport/tcp/stream.hpp"

namespace yasmin::runtime::tcp {

/// One socket: its handshake, and then packets in and out. It is in `poller`, tagged with its own address.
class Link {
public:
    /// Takes the packets that a link reads.
    class Sink {
    public:
        virtual ~Sink() = default;
        virtual void arrive(const PacketHeader& header, Bytes messages) = 0;
        /// Where the payload of a packet's single message belongs, or null if it cannot go there now.
        virtual std::byte* destination(const PacketHeader& header, const Message& message) = 0;
        virtual void arrive_in_place(const PacketHeader& header, const Message& message) = 0;
    };

    Link(Fd socket, Handshake handshake, bool dialled, Poller& poller, BufferPool& pool);
    Link(const Link&) = delete;
    ~Link();

    bool dialled() const { return dialled_; }
    bool proven() const { return handshake_.wanted() == 0; }
    const Greeting& greeting() const { return handshake_.greeting(); }
    /// The errno that broke the link, or 0.
    int failure() const { return failure_; }
    void abandon(int reason) { failure_ = failure_ ? failure_ : reason; }

    /// Takes the handshake as far as the socket allows.
    void shake_hands();
    /// Reads for a bounded time. Tells whether anything came.
    bool read(Sink& sink);

    /// Writes what is left of the current packet. True when the link is ready for another.
    bool finish_writing();
    void write(Stream::Departure departure);

private:
    std::size_t receive(std::span<std::byte> first, std::span<std::byte> second = {});
    std::size_t read_into_buffer(std::size_t& asked);
    std::size_t read_into_place(Sink& sink, std::size_t& asked);
    void parse(Sink& sink);
    void watch_writes(bool on);

    Fd socket_;
    Handshake handshake_;
    Poller& poller_;
    BufferPool& pool_;
    bool dialled_, watching_writes_;
    int failure_ = 0;

    Buffer input_;
    std::size_t filled_ = 0;
    struct Placing {
        PacketHeader header;
        Message message;
        std::size_t done = 0;
    };
    std::optional<Placing> placing_;

    std::optional<Stream::Departure> writing_;
    std::size_t written_ = 0;
};

} // namespace yasmin::runtime::tcp
