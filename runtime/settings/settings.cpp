#include "runtime/settings/settings.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin::runtime {
namespace {

/// Sizes in bytes and times in nanoseconds stay below this, so that sums of them do not overflow.
constexpr double kLimit = 0x1p62;

/// For "", "k", "MB", "GiB" and the like.
std::optional<double> bytes_in_unit(std::string_view text) {
    std::string unit;
    for (const std::string_view piece : split(text)) unit += lowercase(piece);
    if (unit.ends_with('b')) unit.resize(unit.size() - 1 - unit.ends_with("ib"));
    double bytes = 1;
    for (const std::string_view known : {"", "k", "m", "g", "t"}) {
        if (unit == known) return bytes;
        bytes *= 1024;
    }
    return std::nullopt;
}

std::string_view text_of(const char* name, std::string_view fallback) {
    const std::string_view given = trimmed(variable(name));
    return given.empty() ? fallback : given;
}

} // namespace

std::size_t parse_bytes(std::string_view name, std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const std::optional<double> unit = bytes_in_unit({end, text.end()});
    if (error == std::errc() && unit && number >= 0 && number * *unit < kLimit)
        return static_cast<std::size_t>(number * *unit);
    fail("{}: {} is not a size such as 512M or 4G", name, in_quotes(text));
}

std::chrono::nanoseconds parse_duration(std::string_view name, std::string_view text) {
    if (const auto time = to_duration(text); time && time->count() * 1e9 < kLimit)
        return std::chrono::round<std::chrono::nanoseconds>(*time);
    fail("{}: {} is not a time such as 200us or 30s", name, in_quotes(text));
}

std::string parse_word(std::string_view name, std::string_view text, std::string_view words) {
    std::string word = lowercase(text);
    const std::vector<std::string_view> known = split(words);
    if (std::find(known.begin(), known.end(), word) != known.end()) return word;
    fail("{}: {} is not {}", name, in_quotes(text),
         joined(std::vector<std::string>(known.begin(), known.end()), " or "));
}

Settings read_settings() {
    Settings read;
#define YASMIN_SETTING(field, name, Kind, fallback, help)                               \
    if (const std::string_view text = text_of("YASMIN_" name, fallback); !text.empty()) \
        read.field = SettingKinds::Kind::parse("YASMIN_" name, text);
#include "runtime/settings/settings.def"
#undef YASMIN_SETTING
    return read;
}

const Settings& settings() {
    // Never destroyed: the runtime outlives the program's static objects.
    static const Settings* const all = new Settings(read_settings());
    return *all;
}

} // namespace yasmin::runtime
