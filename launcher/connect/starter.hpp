// Programs that carry a stream to a host for us: ssh, rsh and their kin.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/connect/exiting_starters.hpp"
#include "launcher/connect/remote_shell.hpp"

namespace yasmin::connect {

/// The starter itself could not be run.
struct NoStarter : Error {
    using Error::Error;
};

/// Makes one line of what a starter wrote to standard error.
using Explain = std::string (*)(std::string_view error_output);

/// A pseudo-terminal on which a starter can ask questions.
struct StarterTerminal {
    Fd master; ///< Kept open, since ssh would end on the SIGHUP.
    /// Children of the starter are to outlive it, and so to survive the SIGHUP that its end sends them.
    bool spares_children = false;
};

/// Runs `argv` with the connection's stream as its input and output, in a session of its own. Hanging up
/// kills it, unless `exiting` is given.
Connection run_starter(std::vector<std::string> argv, Explain explain, StarterTerminal terminal = {},
                       std::shared_ptr<ExitingStarters> exiting = {});

std::unique_ptr<RemoteShell> make_starter_shell(StarterCommand starter, StarterTraits traits);

std::vector<std::string> rsh_command(const Destination& destination, const std::string& command);

} // namespace yasmin::connect
