#pragma once

#include "runtime/transport/packets/wire.hpp"

namespace yasmin::runtime::transport::tcp {

// A socket starts with Greeting, Challenge and Proof. Then packets flow both ways.

constexpr std::uint64_t kMagic = 0x01'6e'69'6d'73'61'59; // "Yasmin", then the version of this format

using Nonce = std::array<unsigned char, 16>;
using Proof = std::array<unsigned char, 32>;

/// From the side that dials.
struct Greeting {
    std::uint64_t magic = kMagic;
    Node from = 0, to = 0;
    std::uint32_t sibling = 0;            // which endpoint of `from`; 0 is its main one
    std::uint32_t origin = 0, target = 0; // the two interfaces, each by its place in its host's card
    std::uint32_t generation = 0;         // above that of every link that the dialler has had to `to`
    Nonce nonce{};
};

/// The answer, which the dialler follows with its own Proof.
struct Challenge {
    Nonce nonce{};
    Proof proof{};
};

/// One side's part in opening a socket. Each side proves that it knows the job's secret without sending it,
/// and a proof is of no use on any other socket. Does no I/O.
class Handshake {
public:
    /// The side that dials.
    Handshake(const Secret& secret, const Greeting& greeting);
    /// The side that listens as `self`.
    Handshake(const Secret& secret, Node self);

    /// How many bytes the next step needs; 0 once the other side is proven.
    std::size_t wanted() const;
    /// Takes exactly that many bytes. False means that the other side is a stranger.
    bool step(Bytes bytes);
    /// What must be sent before the other side will go on.
    std::string take_output() { return std::exchange(output_, {}); }

    /// To be trusted only once nothing more is wanted.
    const Greeting& greeting() const { return greeting_; }

private:
    enum class Awaiting { greeting, challenge, proof, nothing };

    Proof proof_by(std::uint64_t side) const;
    void say(Bytes bytes);

    const Secret& secret_;
    Awaiting awaiting_;
    Greeting greeting_;
    Nonce listener_nonce_{};
    std::string output_;
};

} // namespace yasmin::runtime::transport::tcp
