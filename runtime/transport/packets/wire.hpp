// The packets that the back ends carry: a PacketHeader, and whole Messages, each followed by its payload.
// Numbers are in the hosts' own byte order.
#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::transport {

struct PacketHeader {
    static constexpr std::uint8_t kSingle = 1; // one message, whose payload may be read straight into place
    static constexpr std::uint8_t kAckAtOnce = 2; // the sender waits for the acknowledgement
    static constexpr std::uint8_t kTimed = 4;     // to be counted in `echo`
    static constexpr std::uint8_t kPrimary = 8;   // small packets should come back over the same link

    std::uint32_t size = 0; // of the messages
    std::uint8_t flags = 0;
    std::uint8_t reorder_limit = 0; // its payload may be placed ahead of this many packets before it
    std::uint16_t echo = 0;         // how many timed packets have come the other way over this link
    std::uint64_t number = 0;       // in its stream, from 1; with 0, what follows is mere padding
    std::uint64_t received = 0;     // every packet of the opposite direction up to this one has been handled
};

constexpr std::size_t kMaxPacket = sizeof(Message) + kMaxPayload;

/// The transport's own kinds of Message. A get or a fetching atomic is answered by one reply, in the order
/// of the requests.
enum Kind : std::uint8_t {
    kPut = kFirstTransportKind,
    kGet,
    kAtomic,
    kReply,
    kDisconnect,
    kNoOp,
    kPlacedReply,
    kStall,
    kWindowRequest,
    kWindowReply,
    kWords,
    kRetransmit,
};

/// The body of each kind, which follows a Message's kind and size.
namespace body {

/// Payload: the bytes.
struct Put {
    static constexpr Kind kKind = kPut;
    Place place;
};
/// A get of no bytes only asks for a reply, which confirms all operations before it.
struct Get {
    static constexpr Kind kKind = kGet;
    Place place;
    std::uint64_t length = 0;
};
/// Payload: a runtime::Atomic.
struct Atomic {
    static constexpr Kind kKind = kAtomic;
    Place place;
    std::uint64_t fetches = false; // whether a reply is to bring the old value
};
/// Payload: the bytes of a get, or an atomic's old value.
struct Reply {
    static constexpr Kind kKind = kReply;
};
/// Never sent: stands for a reply whose payload is in place already.
struct PlacedReply {
    static constexpr Kind kKind = kPlacedReply;
};
/// A batch of small puts, or of atomics with no reply. Payload: a Word for each.
struct Words {
    static constexpr Kind kKind = kWords;
    static constexpr std::uint32_t kStore = 255;
    Id segment = 0;
    std::uint32_t operation = kStore; // or an Atomic::Op
    std::uint32_t width = 0;

    bool operator==(const Words&) const = default;
};
/// The sender is closing in good order.
struct Disconnect {
    static constexpr Kind kKind = kDisconnect;
};
struct NoOp {
    static constexpr Kind kKind = kNoOp;
};

// The back ends handle the following.

/// Tells the first host's server that a link has stopped answering.
struct Stall {
    static constexpr Kind kKind = kStall;
    struct End {
        std::uint32_t host = 0;
        std::uint32_t interface = 0; // its index in the host's address

        auto operator<=>(const End&) const = default;
    };
    End one, other;
};
/// Asks for a libfabric key to a range.
struct WindowRequest {
    static constexpr Kind kKind = kWindowRequest;
    Place place;
    std::uint64_t length = 0;
};
/// Payload: an ofi::Window.
struct WindowReply {
    static constexpr Kind kKind = kWindowReply;
};
/// Sent over TCP by an endpoint that makes no progress over libfabric. Payload: its fabric address.
struct Retransmit {
    static constexpr Kind kKind = kRetransmit;
    std::uint32_t context = 0;
};

} // namespace body

struct Word {
    std::uint64_t offset, value;
};

} // namespace yasmin::runtime::transport
