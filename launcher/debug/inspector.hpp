// The process that reads ranks' stacks for an agent, which therefore never loads elfutils or waits for it.
#pragma once

#include <string_view>

namespace yasmin::debug {

constexpr std::string_view kInspectorFlag = "--inspector";

/// Answers one Inspect or FindOwners on the socket that is standard input.
void run_inspector();

} // namespace yasmin::debug
