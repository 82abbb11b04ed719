#include "runtime/server/memory_warnings.hpp"

#include <unistd.h>

#include "runtime/ipc/no_memory.hpp"

namespace yasmin::runtime {

using msg::Warning;

void MemoryWarnings::give(Warning::Topic topic, std::string_view text) {
    if (!given_.insert(topic).second) return;
    text = text.substr(0, Warning::kLongestText);
    if (outbox_.self() != 0)
        return outbox_.send(0, message_of(Warning{.topic = topic}), std::as_bytes(std::span(text)));
    write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", text));
}

bool MemoryWarnings::receive(Node from, const Message& message, Bytes payload) {
    const auto warn = [&](const Warning& warning) {
        give(warning.topic, {reinterpret_cast<const char*>(payload.data()), payload.size()});
        if (outbox_.topology().is_rank(from)) outbox_.reply(from, {warning.id});
    };
    const auto explain = [&](const msg::ExplainRefusal& request) {
        const std::string text =
            describe_no_memory(budget_, request.size, request.part_size).substr(0, Warning::kLongestText);
        copy_bytes(outbox_.reply(from, {request.id}, text.size()), bytes_at(text.data(), text.size()));
    };
    return msg::dispatch<Warning>(message, warn) || msg::dispatch<msg::ExplainRefusal>(message, explain);
}

} // namespace yasmin::runtime
