#pragma once

#include "runtime/transport/tcp/wire.hpp"

namespace yasmin::runtime::tcp {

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

} // namespace yasmin::runtime::tcp
