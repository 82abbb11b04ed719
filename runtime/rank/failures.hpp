// How a failed call gets its message, and how that ends the job. All the interfaces share this.
#pragma once

#include "runtime/collectives/disagreement.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

/// Ends the job with status 1. However many ranks do so, one of their messages is printed. Also works before
/// and after the runtime runs.
[[noreturn]] void abort_job(std::string_view message);

/// In a handler: the exception that left the program's call, with its full message. That takes all members
/// after a mismatch. Ends the job unless the runtime is still usable.
[[gnu::cold]] ApiError explain_exception(const char* call, Arguments arguments = {});

/// In a handler: ends the job with that message.
[[noreturn, gnu::cold]] void abort_for_exception(const char* call, Arguments arguments);
[[noreturn, gnu::cold]] void abort_for_exception(const char* call);

/// A Disagreement in a member that took part with bad arguments.
struct BadArguments : Disagreement {
    BadArguments(const Disagreement& disagreement, std::string text)
        : Disagreement(disagreement), complaint(std::move(text)) {}
    std::string complaint;
};

} // namespace yasmin::runtime
