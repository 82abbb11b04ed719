#include "launcher/connect/greeting.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/standard_streams.hpp"
#include "launcher/connect/callback.hpp"

namespace yasmin::connect {

std::string_view after_greeting(std::string_view error_output) {
    const std::size_t start = error_output.rfind(kGreeting);
    if (start == error_output.npos) return error_output;
    return error_output.substr(std::min(error_output.find('\n', start), error_output.size()));
}

ParentStreams greet_parent() {
    if (Fd stream = connect_to_parent()) {
        Fd copy = duplicate(stream.get());
        return {std::move(stream), std::move(copy)};
    }

    // The leading newline ends whatever line the login left open.
    const std::string greeting = fmt::format("\n{}{}\n", kGreeting, YASMIN_VERSION);
    if (!write_all(STDOUT_FILENO, greeting)) fail_errno("cannot greet the launcher");
    write_all(STDERR_FILENO, greeting);

    return {take_standard_stream(STDIN_FILENO), take_standard_stream(STDOUT_FILENO)};
}

} // namespace yasmin::connect
