// The packets that the back ends carry: a PacketHeader, and whole Messages, each followed by its payload.
// Numbers are in the hosts' own byte order.
#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::transport {

struct PacketHeader {
    static constexpr std::uint8_t kSingle = 1; // one message, whose payload may be read straight into place
    static constexpr std::uint8_t kAckAtOnce = 2; // the sender waits for the acknowledgement
    static constexpr std::uint8_t kTimed = 4;     // to be counted in `echo`
    static constexpr std::uint8_t kQuickest = 8;  // small packets should come back over the same link

    std::uint32_t size = 0; // of the messages
    std::uint8_t flags = 0;
    std::uint8_t slack = 0;     // its payload may be placed ahead of this many packets before it
    std::uint16_t echo = 0;     // how many timed packets have come the other way over this link
    std::uint64_t number = 0;   // in its stream, from 1; with 0, what follows is mere padding
    std::uint64_t received = 0; // every packet of the opposite direction up to this one has been handled
};

constexpr std::size_t kMaxPacket = sizeof(Message) + kMaxPayload;

/// Kinds of Message. A get or a fetching atomic is answered by one reply, in the order of asking.
enum Kind : std::uint8_t {
    kPut = kFirstTransportKind, // payload: the bytes
    kGet,                       // token: how many bytes; none makes it a mere receipt
    kAtomic,                    // payload: an Atomic; flags: 1 to have the old value back
    kReply,                     // payload: the bytes or the old value
    kFarewell,
    kNothing,
    kPlacedReply, // never sent: stands for a reply whose payload is in place already

    // A conversation passes these on to its endpoint.
    kStall,     // to the first host's server. payload: a Stall
    kAskWindow, // place, and token: how many bytes
    kWindow,    // the answer. payload: a Window

    // Small puts, or atomics with no reply, which a conversation carries out. flags: kStore or an Atomic::Op;
    // count: their width; place and token: the first one; payload: a Word for each further one
    kWords,
};

/// One more operation like the first of its message.
struct Word {
    std::uint64_t offset, value;
};
constexpr std::uint8_t kStore = 255;

} // namespace yasmin::runtime::transport
