// An agent whose starter carries no stream connects to its parent over TCP, and they authenticate each other
// with the Handshake of base/. The parent initiates it, so its open port gives away nothing that depends on
// the secret.
#pragma once

#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/handshake.hpp"

namespace yasmin::connect {

/// Set in a step that has a task for each rank: a name under which each host's tasks can meet.
constexpr const char* kTasksVariable = "YASMIN_CALL_BACK_TASKS";

/// What an agent must know to call. A field that starts with "@" names the variable that holds it,
/// which is how a secret stays off every command line.
struct CallbackAddress {
    std::string address, port, name, secret;

    /// NAME=VALUE, for the agent's environment.
    std::string as_variable() const;
};

/// The parent's side. The port is the handshake's context, so that whoever listens on another cannot pass the
/// proofs on. The agent's identity is "NAME VERSION", padded with spaces.
Handshake handshake_with_agent(std::string_view secret, int port);

/// In an agent: the blocking stream to its parent, or nothing if it was not told to call.
Fd connect_to_parent();

} // namespace yasmin::connect
