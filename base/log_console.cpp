#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/log.hpp"

namespace yasmin::log {

Sink console(std::string_view name) {
    auto logger = std::make_shared<spdlog::logger>(std::string(name),
                                                   std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_pattern("%n: %T.%e %v");
    return [logger](std::string_view line) { logger->log(spdlog::level::info, line); };
}

} // namespace yasmin::log
