// What a program says about its own doings when asked to (yrun -v). Silent until given a sink.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <utility>

namespace yasmin::log {

using Sink = std::function<void(std::string_view line)>;

/// Call it while no other thread logs. The sink is called on the thread that logs; empty means silence.
void set_sink(Sink sink);

/// A sink, for any thread, that writes "NAME: TIME line" to standard error. In yasmin_console_log.
Sink console(std::string_view name);

bool enabled();
void write(std::string_view line);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
    if (enabled()) write(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace yasmin::log
