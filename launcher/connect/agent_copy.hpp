// A copy of yrun for a host that lacks one: its files, and the script that receives and runs them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/mapping.hpp"

namespace yasmin::connect {

/// The line with which the script asks for the next file.
constexpr std::string_view kSendNext = "yrun-agent-send";

struct AgentFile {
    std::string name; ///< As it is installed.
    Mapping contents;
};

const std::vector<AgentFile>& agent_files();

/// One line of sh. It asks for each file in turn, because `head` may read more than it is told to,
/// and it outlives the agent in order to remove them, however the agent ends.
std::string receiving_script();

/// Whether this process is such a copy.
bool is_agent_copy();

} // namespace yasmin::connect
