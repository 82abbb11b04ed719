// What to tell the system's ssh, and what to make of its error output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launcher/connect/ssh/config.hpp"

namespace yasmin::connect {

/// Unless `may_ask`, ssh fails rather than prompt.
std::vector<std::string> ssh_command(const Destination& destination, const HostConfig& config,
                                     const std::vector<std::string>& options, const std::string& command,
                                     bool may_ask);

/// The cause, in one line.
std::string explain_ssh(std::string_view error_output);

/// Whether the cause that `explain_ssh` gave is one that another try would meet again, at the cost of a
/// penalty.
bool is_refusal(std::string_view cause);

/// Whether an ssh with no terminal would put its questions to SSH_ASKPASS.
bool has_askpass();

} // namespace yasmin::connect
