#include "runtime/locks/private_lock_warning.hpp"

#include "runtime/support/api_error.hpp"
#include "runtime/support/helper_threads.hpp"

namespace yasmin::runtime {
namespace {

// The job should not end before the line is printed, but the caller may have a deadline.
constexpr Duration kLongestWait = 1s;

} // namespace

void warn_of_private_lock(Services& services, const void* lock) {
    if (services.job.size() == 1 || !has_had_only_one_thread() ||
        services.server.control_block().private_lock_seen.exchange(true))
        return;
    const std::string text = fmt::format(
        "warning: the lock at {} is in private memory (a global, the stack or malloc), so it excludes no "
        "other "
        "rank; put it in shared memory: a segment, or a block from sci_heap_calloc",
        lock);
    if (!services.messaging) return print_diagnostic(text);
    const std::string line = std::string(diagnostic_prefix()) + text;
    Messaging::Request request(*services.messaging);
    request.send(0, msg::Warning{.topic = msg::Warning::Topic::private_lock},
                 bytes_at(line.data(), line.size()));
    services.waiter.until([&] { return request.replies() > 0; }, {.deadline = Clock::now() + kLongestWait});
}

} // namespace yasmin::runtime
