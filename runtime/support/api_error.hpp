// The ways in which a call into the runtime fails.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>

#include "runtime/include/yasmin.h"

/// The wrappers of yasmin.hpp set it during a call, whose error and message they then throw.
extern "C" [[gnu::visibility("default"), gnu::tls_model("initial-exec")]] __thread bool sci_returning_errors;

namespace yasmin::runtime {

/// Thrown for a failure that leaves the runtime usable. `code` is an SCI_ERR_* of yasmin.h. `text` says what
/// is wrong and what to do; the interface adds the names of the call and the rank.
struct ApiError : std::exception {
    ApiError(int error_code, std::string details = {}) : code(error_code), text(std::move(details)) {}

    const char* what() const noexcept override { return text.empty() ? text_of(code) : text.c_str(); }
    /// Whether it is a mistake in the program, rather than a result that a correct program handles.
    bool is_misuse() const {
        return code == SCI_ERR_ARGUMENT || code == SCI_ERR_STATE || code == SCI_ERR_MISMATCH;
    }
    static const char* text_of(int code);

    int code;
    std::string text;
};

/// Throws an ApiError for a mistake in the program. The arguments are copies, so that the caller's own stay
/// in registers.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void misuse(int code, fmt::format_string<Args&...> format,
                                                   Args... args) {
    throw ApiError(code, fmt::format(format, args...));
}

/// For a failure that the job cannot survive: says so, and ends this process with status 1.
[[noreturn]] void die(std::string_view reason);

/// Saves what the program has printed, just before the process ends without running its exit handlers.
void flush_output();

/// Writes one line to standard error, after "yasmin: " and the prefix.
void print_diagnostic(std::string_view text);

/// Sets how this process names itself in such lines, as in "rank 3 on node2".
void set_diagnostic_prefix(std::string_view name);
/// That name with a colon and a space, or nothing.
std::string_view diagnostic_prefix();

} // namespace yasmin::runtime
