#pragma once

#include <string_view>

namespace yasmin::runtime {

/// For a rank whose runtime is not running: ends the job with status 1. Under yrun one message is printed
/// however many ranks do so, and under other launchers as few as they allow.
[[noreturn]] void abort_through_launcher(std::string_view message);

} // namespace yasmin::runtime
