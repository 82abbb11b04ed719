#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace yasmin::runtime {

/// A field for each row of settings.def. One that is unset and has no default is empty or zero.
struct Settings {
    using Text = std::string;
    using Bytes = std::size_t;
    using Duration = std::chrono::nanoseconds;

#define YASMIN_SETTING(field, name, Kind, fallback, help) Kind field{};
#include "runtime/settings/settings.def"
#undef YASMIN_SETTING
};

/// Read from the environment at the first call, which throws if a value is malformed.
const Settings& settings();

/// Reads "64M", "1.5 GiB" and the like. Throws an Error that cites `name`.
std::size_t parse_bytes(std::string_view name, std::string_view text);

/// Reads "200us", "1.5s" and the like; a bare number is seconds. Throws an Error that cites `name`.
std::chrono::nanoseconds parse_duration(std::string_view name, std::string_view text);

} // namespace yasmin::runtime
