#include "runtime/support/log.hpp"

#include <chrono>

#include "runtime/settings/settings.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

void start_log() {
    const std::string& name = settings().log;
    if (name == "off") return;
    log_level = name == "info" ? LogLevel::info : name == "debug" ? LogLevel::debug : LogLevel::trace;
    log::set_sink([](std::string_view line) {
        const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
        print_diagnostic(fmt::format("{:.6f} {}", now.count(), line));
    });
}

} // namespace yasmin::runtime
