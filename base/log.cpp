#include "base/log.hpp"

namespace yasmin::log {
namespace {

Sink current;

} // namespace

void set_sink(Sink sink) { current = std::move(sink); }

bool enabled() { return current != nullptr; }

void write(std::string_view line) {
    if (current) current(line);
}

} // namespace yasmin::log
