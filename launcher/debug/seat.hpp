#pragma once

#include <string>
#include <string_view>

namespace yasmin::debug {

constexpr std::string_view kSeatFlag = "--gdb-seat";

/// Joins the terminal on standard input and output to a rank's gdb, until either goes.
void run_seat(const std::string& job, int serial);

} // namespace yasmin::debug
