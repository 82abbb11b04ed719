// Everything that the TCP back end puts on a socket. Numbers are in the hosts' own byte order.
//
// A socket starts with Greeting, Challenge and Proof. Then packets flow both ways: a PacketHeader, and
// whole Messages, each followed by its payload.
#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::tcp {

constexpr std::uint64_t kMagic = 0x01'6e'69'6d'73'61'59; // "Yasmin", then the version of this format

using Nonce = std::array<unsigned char, 16>;
using Proof = std::array<unsigned char, 32>;

/// From the side that dials.
struct Greeting {
    std::uint64_t magic = kMagic;
    Node from = 0, to = 0;
    std::uint32_t sibling = 0; // which endpoint of `from`; 0 is its main one
    std::uint32_t path = 0;    // which address of `to`
    Nonce nonce{};
};

/// The answer, which the dialler follows with its own Proof.
struct Challenge {
    Nonce nonce{};
    Proof proof{};
};

struct PacketHeader {
    static constexpr std::uint32_t kSingle = 1; // one message, whose payload may be read straight into place
    static constexpr std::uint32_t kAckAtOnce = 2; // the sender waits for the acknowledgement

    std::uint32_t size = 0; // of the messages
    std::uint32_t flags = 0;
    std::uint64_t number = 0;   // in its stream, from 1; 0 for a bare acknowledgement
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
};

} // namespace yasmin::runtime::tcp
