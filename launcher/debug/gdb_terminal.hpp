#pragma once

#include <string>
#include <string_view>

namespace yasmin::debug {

constexpr std::string_view kGdbTerminalFlag = "--gdb-terminal";

/// Joins the terminal on standard input and output to a rank's gdb, until either goes.
void run_gdb_terminal(const std::string& job, int global_rank);

} // namespace yasmin::debug
