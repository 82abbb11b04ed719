// From a login shell to a running agent: the command, and the dialogue that follows it.
#pragma once

#include "launcher/connect/remote_shell.hpp"

namespace yasmin::connect {

enum class AgentSource {
    kInstalled, ///< the host's own yrun, or ours if it has none
    kCopied,    ///< ours
};

/// The host has a yrun that will not do, and another login with kCopied can replace it.
struct IncompatibleAgent : Error {
    using Error::Error;
};

/// The result refers to `settings` and `cancellation`.
RemoteCommand agent_command(const Settings& settings, AgentSource source, const Cancellation& cancellation);

} // namespace yasmin::connect
