// Programs that carry a stream to a host for us: ssh, rsh and their kin.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/connect/route.hpp"
#include "launcher/connect/stragglers.hpp"

namespace yasmin::connect {

/// The starter itself could not be run.
struct NoStarter : Error {
    using Error::Error;
};

/// Makes one line of what a starter wrote to standard error.
using Explain = std::string (*)(std::string_view complaints);

/// Runs `argv` with the link's stream as its input and output. Only with `on_terminal` can it ask
/// the user anything; the terminal's Ctrl-C and Ctrl-Z never affect it. Hanging up kills it, unless
/// `stragglers` is given.
Link run_starter(std::vector<std::string> argv, Explain explain, bool on_terminal = false,
                 std::shared_ptr<Stragglers> stragglers = {});

std::unique_ptr<Route> make_starter_route(StarterCommand starter, StarterHabits habits);

std::vector<std::string> rsh_command(const Destination& destination, const std::string& command);

} // namespace yasmin::connect
