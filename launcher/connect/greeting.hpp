// How an agent makes itself known, so that whatever a login shell prints before it can be skipped.
#pragma once

#include <string_view>

#include "base/fd.hpp"

namespace yasmin::connect {

/// A connector runs `yrun --agent`, with no other argument.
inline constexpr std::string_view kAgentFlag = "--agent";

/// An agent's first line on both of its outputs is this and its version.
inline constexpr std::string_view kGreeting = "yrun-agent-ready ";

/// What is left of an agent's standard error without the login's noise.
std::string_view after_greeting(std::string_view error_output);

struct ParentStreams {
    Fd in, out; ///< pipes or sockets, blocking, closed on exec
};

/// The first thing an agent does. Greets the connector that started it and takes over standard input
/// and output, leaving /dev/null in their place. Standard error stays, for `Session::last_error`.
ParentStreams greet_parent();

} // namespace yasmin::connect
