#include "runtime/support/api_error.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "base/fd.hpp"
#include "runtime/support/cancellation.hpp"

[[gnu::tls_model("initial-exec")]] __thread bool sci_returning_errors;

namespace yasmin::runtime {
namespace {

char prefix[128];

} // namespace

const char* ApiError::text_of(int code) {
    switch (code) {
        case SCI_OK: return "success";
        case SCI_ERR_ARGUMENT: return "an argument is not valid";
        case SCI_ERR_STATE:
            return "called before sci_init, after sci_finalize, in a forked child, or on a lock that is not "
                   "held";
        case SCI_ERR_NO_MEMORY: return "not enough memory or address space";
        case SCI_ERR_MISMATCH: return "the members of the group made different collective calls";
        case SCI_ERR_BUSY: return "the lock is in use";
        case SCI_ERR_TIMEOUT: return "the time ran out";
        case SCI_ERR_SYSTEM: return "a system call failed";
        default: return "not an error code of Yasmin's";
    }
}

std::string_view diagnostic_prefix() { return prefix; }

void set_diagnostic_prefix(std::string_view name) {
    std::snprintf(prefix, sizeof prefix, "%.*s: ", static_cast<int>(name.size()), name.data());
}

void print_diagnostic(std::string_view text) {
    const NoCancellation no_cancellation;
    write_all(STDERR_FILENO, fmt::format("yasmin: {}{}\n", prefix, text));
}

void flush_output() {
    const NoCancellation no_cancellation;
    // Another thread may be stuck with the stream's lock.
    if (ftrylockfile(stdout) == 0) std::fflush(stdout);
}

void die(std::string_view reason) {
    flush_output();
    print_diagnostic(reason);
    _exit(1);
}

} // namespace yasmin::runtime
