// An agent whose starter carries no stream calls its parent over TCP. Each side proves that it knows a
// secret, without sending it: the parent sends a nonce, the agent "PROOF NONCE NAME VERSION\n", and the
// parent its proof.
#pragma once

#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::connect {

/// What an agent must know to call. A field that starts with "@" names the variable that holds it,
/// which is how a secret stays off every command line.
struct CallbackAddress {
    std::string address, port, name, secret;

    /// NAME=VALUE, for the agent's environment.
    std::string as_variable() const;
};

/// Nonces and proofs are this many hexadecimal digits.
constexpr std::size_t kTokenSize = 64;

inline std::string random_token() { return random_hex(kTokenSize / 2); }

/// What the two proofs are about. The port is among it, so that whoever listens on another cannot pass them
/// on.
struct Call {
    std::string port, parents_nonce, agents_nonce, name;

    std::string agents_proof(std::string_view secret) const { return proof_by("agent", secret); }
    std::string parents_proof(std::string_view secret) const { return proof_by("parent", secret); }
    std::string proof_by(std::string_view side, std::string_view secret) const;
};

/// Takes as long wherever they differ.
bool same_proof(std::string_view offered, std::string_view expected);

/// In an agent: the blocking stream to its parent, or nothing if it was not told to call.
Fd connect_to_parent();

} // namespace yasmin::connect
