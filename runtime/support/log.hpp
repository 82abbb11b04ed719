// The runtime's log, which YASMIN_LOG turns on.
#pragma once

#include "base/log.hpp"

namespace yasmin::runtime {

enum class LogLevel { off, info, debug, trace };

inline LogLevel log_level = LogLevel::off;

/// Takes the level from the settings, and sends the log to standard error.
void start_log();

} // namespace yasmin::runtime

/// Takes a level and the arguments of fmt::format, which are evaluated only if the line is wanted.
#define YASMIN_LOG(level, ...)                                                               \
    do {                                                                                     \
        if (::yasmin::runtime::log_level >= ::yasmin::runtime::LogLevel::level) [[unlikely]] \
            ::yasmin::log::write(fmt::format(__VA_ARGS__));                                  \
    } while (false)
