#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace yasmin {

/// Reads a time as people write it: "90" (seconds), "1.5", "200us", "5 ms", "1h30m", "2d" or "01:30:00". The
/// units are us, ms, s or sec, m or min, h and d, in any case. Nothing if it is malformed or negative. The
/// result is finite; the caller bounds and rounds it.
std::optional<std::chrono::duration<double>> to_duration(std::string_view text);

} // namespace yasmin
