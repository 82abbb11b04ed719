#include "runtime/support/api_error.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "base/fd.hpp"
#include "runtime/support/cancellation.hpp"

namespace yasmin::runtime {
namespace {

char prefix[128];

} // namespace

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
