// Mutual challenge-and-response authentication with HMAC-SHA-256, in the three passes of ISO/IEC 9798-4:
//
//     initiator: its identity, a nonce
//     responder: its identity, a nonce, a proof
//     initiator: a proof
//
// A proof covers both identities, both nonces and the side that makes it, so it is of no use on another
// connection or in the other direction. The initiator proves nothing until the responder has.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace yasmin {

/// One side of the exchange. Does no I/O.
class Handshake {
public:
    static constexpr std::size_t kNonceSize = 16, kProofSize = 32;

    enum class Role : char { initiator = 'i', responder = 'r' };
    struct Parameters {
        std::string_view secret;  ///< If it is empty, every peer is refused.
        std::string_view context; ///< Not sent, but must be the same on both sides.
        std::string_view identity;
        std::size_t peer_identity_size = 0;
    };

    Handshake(Role role, const Parameters& parameters);

    /// What must be sent before the peer will go on.
    std::string take_output() { return std::exchange(output_, {}); }
    /// How many bytes the next step needs; 0 once the peer is authenticated.
    std::size_t wanted() const;
    /// Takes exactly that many bytes. False means that the peer must be refused.
    [[nodiscard]] bool step(std::string_view input);

    bool authenticated() const { return state_ == State::authenticated; }
    /// Known after the first step, and a mere claim until the peer is authenticated.
    std::string_view peer_identity() const { return std::string_view(peer_).substr(0, peer_identity_size_); }

private:
    enum class State { awaiting_challenge, awaiting_response, awaiting_proof, authenticated };

    std::string proof_by(Role prover) const;
    bool is_peers_proof(std::string_view offered) const;

    Role role_;
    State state_;
    std::string secret_, context_;
    std::size_t peer_identity_size_;
    std::string own_, peer_; // each an identity and a nonce
    std::string output_;
};

} // namespace yasmin
