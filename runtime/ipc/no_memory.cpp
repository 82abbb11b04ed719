#include "runtime/ipc/no_memory.hpp"

#include <unistd.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "runtime/support/cancellation.hpp"

namespace yasmin::runtime {
namespace {

std::string no_memory_for(std::size_t size, std::string_view cause) {
    return fmt::format("no memory for {} on {}: {}", in_bytes(size), own_host_name(), cause);
}

std::string blame_ulimits() {
    std::vector<std::string> limits;
    if (address_space_limit() != kUnlimited)
        limits.push_back("ulimit -v is " + in_bytes(address_space_limit()));
    if (file_size_limit() != kUnlimited) limits.push_back("ulimit -f is " + in_bytes(file_size_limit()));
    return limits.empty() ? "" : fmt::format(", as {}; raise that", joined(limits, " and "));
}

} // namespace

std::string describe_no_memory(Budget& budget, std::size_t size, std::size_t part_size) {
    constexpr std::size_t kGrowth = 4 << 20; // a heap may need more than the block
    std::string cause = budget.explain_refusal(part_size ? std::max(size, size + kGrowth) : size);
    if (cause.empty() && part_size) {
        cause = fmt::format("it does not fit into a rank's part of the heap, which spans {}{}",
                            in_bytes(part_size), blame_ulimits());
    }
    if (cause.empty()) cause = budget.explain_refusal(SIZE_MAX); // some has been freed since
    return no_memory_for(size, cause);
}

std::string describe_no_memory(Services& services, Host host, std::size_t size, std::size_t part_size) {
    if (host == services.job.host())
        return describe_no_memory(services.server.control_block().budget, size, part_size);
    std::string text(msg::Warning::kLongestText, '\0');
    Messaging::Request request(*services.messaging, std::as_writable_bytes(std::span(text)));
    request.send(host, msg::ExplainRefusal{.size = size, .part_size = part_size});
    services.waiter.until([&] { return request.replies() > 0; });
    return text.substr(0, request.filled());
}

std::string describe_no_addresses(std::size_t size) {
    const std::string blame = blame_ulimits();
    return no_memory_for(size, "a segment of that size cannot be mapped" +
                                   (blame.empty() ? ", as the address space is too small" : blame));
}

void report_no_memory(Services& services, FunctionRef<std::string()> text) {
    ControlBlock& control_block = services.server.control_block();
    if (control_block.no_memory_reported) return;
    const NoCancellation no_cancellation;
    // The host's other ranks wait here, as one of them might end the job before the line is out.
    const std::scoped_lock guard(control_block.no_memory_latch);
    if (control_block.no_memory_reported) return;
    const std::string line = text();
    if (services.messaging) {
        services.messaging->call(0, msg::Warning{.topic = msg::Warning::Topic::no_memory},
                                 bytes_at(line.data(), line.size()));
    } else {
        write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", line));
    }
    control_block.no_memory_reported = true;
}

void report_no_memory(Services& services, Host host, std::size_t size, std::size_t part_size) {
    report_no_memory(services, [&] { return describe_no_memory(services, host, size, part_size); });
}

} // namespace yasmin::runtime
