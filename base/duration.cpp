#include "base/duration.hpp"

#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace yasmin {
namespace {

constexpr double kMalformed = NAN;

double seconds_in_unit(std::string_view text) {
    std::string unit;
    for (const std::string_view piece : split(text)) unit += lowercase(piece);
    if (unit == "us") return 1e-6;
    if (unit == "ms") return 1e-3;
    if (unit == "s" || unit == "sec") return 1;
    if (unit == "m" || unit == "min") return 60;
    if (unit == "h") return 3600;
    if (unit == "d") return 86400;
    return kMalformed;
}

double seconds_on_clock(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, ":");
    if (parts.size() != 3) return kMalformed; // 10:00 might be minutes or hours
    double seconds = 0;
    for (const std::string_view part : parts) {
        const std::optional<int> count = to_count(part);
        seconds = seconds * 60 + (count ? *count : kMalformed);
    }
    return seconds;
}

double seconds_with_units(std::string_view text) {
    double seconds = 0;
    for (bool first = true; first || !text.empty(); first = false) {
        double number = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        if (error != std::errc() || number < 0) return kMalformed;
        text.remove_prefix(end - text.data());
        if (first && trimmed(text).empty()) return number;
        const std::string_view unit = text.substr(0, text.find_first_of("0123456789."));
        text.remove_prefix(unit.size());
        seconds += number * seconds_in_unit(unit);
    }
    return seconds;
}

} // namespace

std::optional<std::chrono::duration<double>> to_duration(std::string_view text) {
    const double seconds = contains(text, ":") ? seconds_on_clock(text) : seconds_with_units(text);
    if (!std::isfinite(seconds)) return std::nullopt;
    return std::chrono::duration<double>(seconds);
}

} // namespace yasmin
