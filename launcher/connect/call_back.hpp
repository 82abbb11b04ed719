// An agent whose starter carries no stream calls its parent over TCP. Each side proves itself with one
// half of a secret: the agent sends "FIRST_HALF NAME VERSION\n", and the parent answers SECOND_HALF.
#pragma once

#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace yasmin::connect {

/// What an agent must know to call. A field that starts with "@" names the variable that holds it,
/// which is how a secret stays off every command line.
struct CallBack {
    std::string address, port, name, secret;

    /// NAME=VALUE, for the agent's environment.
    std::string as_variable() const;
};

inline std::string_view agents_half(std::string_view secret) { return secret.substr(0, secret.size() / 2); }
inline std::string_view parents_half(std::string_view secret) { return secret.substr(secret.size() / 2); }

/// Small messages leave at once.
void send_promptly(int socket);

/// In an agent: the blocking stream to its parent, or nothing if it was not told to call.
Fd call_parent();

} // namespace yasmin::connect
