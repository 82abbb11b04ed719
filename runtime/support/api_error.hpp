// The two ways in which a call into the runtime fails.
#pragma once

#include <string_view>

#include "runtime/include/yasmin.h"

namespace yasmin::runtime {

/// Thrown for a failure that the caller can handle. `code` is an SCI_ERR_* of yasmin.h.
struct ApiError {
    int code;
};

/// For a failure that the job cannot survive: says so, and ends this process with status 1.
[[noreturn]] void die(std::string_view reason);

/// Saves what the program has printed, just before the process ends without running its exit handlers.
void flush_output();

/// Writes one line to standard error, after "yasmin: " and the prefix.
void print_diagnostic(std::string_view text);

/// Sets how this process names itself in such lines, as in "rank 3 on node2".
void set_diagnostic_prefix(std::string_view name);

} // namespace yasmin::runtime
