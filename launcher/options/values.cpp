#include "launcher/options/values.hpp"

#include <charconv>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

constexpr double kNotADuration = NAN;

double seconds_in_unit(std::string_view unit) {
    if (unit == "ms") return 0.001;
    if (unit == "s" || unit == "sec") return 1;
    if (unit == "m" || unit == "min") return 60;
    if (unit == "h") return 3600;
    if (unit == "d") return 86400;
    return kNotADuration;
}

double seconds_on_clock(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, ":");
    if (parts.size() != 3) return kNotADuration; // 10:00 might be minutes or hours
    double seconds = 0;
    for (const std::string_view part : parts)
        seconds = seconds * 60 + (to_count(part) ? *to_count(part) : kNotADuration);
    return seconds;
}

double seconds_with_units(std::string_view text) {
    constexpr std::string_view kDigits = "0123456789.";
    const bool bare = text.find_first_not_of(kDigits) == text.npos;
    double seconds = 0;
    do {
        const std::string_view number = text.substr(0, text.find_first_not_of(kDigits));
        text.remove_prefix(number.size());
        const std::string_view unit = text.substr(0, text.find_first_of(kDigits));
        text.remove_prefix(unit.size());
        double value = kNotADuration;
        const char* end = number.data() + number.size();
        if (std::from_chars(number.data(), end, value).ptr != end) return kNotADuration;
        seconds += bare ? value : value * seconds_in_unit(unit);
    } while (!text.empty());
    return seconds;
}

} // namespace

std::chrono::milliseconds parse_duration(std::string_view text) {
    constexpr int kMaxDays = 3650;
    const double seconds = text.find(':') == text.npos ? seconds_with_units(text) : seconds_on_clock(text);
    if (std::isnan(seconds)) fail("{} is not a time such as 90s, 10m, 1h30m or 01:30:00", in_quotes(text));
    if (seconds > kMaxDays * seconds_in_unit("d")) fail("{} is more than {} days", in_quotes(text), kMaxDays);
    return std::chrono::milliseconds(std::max(std::llround(seconds * 1000), seconds > 0 ? 1LL : 0LL));
}

std::vector<int> parse_ranks(std::string_view text, std::size_t most) {
    std::set<int> ranks;
    for (const std::string_view item : split(text, ",")) {
        const std::optional<CountRange> range = to_range(item);
        if (!range) fail("{} is not a rank or a range of ranks", in_quotes(item));
        for (int rank = range->last; rank >= range->first && ranks.size() <= most; --rank) ranks.insert(rank);
    }
    if (ranks.empty() || ranks.size() > most) fail("{} does not name 1 to {} ranks", in_quotes(text), most);
    return {ranks.begin(), ranks.end()};
}

bool parse_switch(std::string_view text) {
    const std::string word = lowercase(text);
    if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
    if (word == "false" || word == "no" || word == "off" || word == "0") return false;
    fail("{} is neither true nor false", in_quotes(text));
}

std::string checked_ssh_option(std::string_view text) {
    if (split(text, "= \t").size() < 2 || !std::isalpha(static_cast<unsigned char>(text[0])) ||
        text.find('\n') != std::string::npos) {
        fail("{} is not KEY=VALUE", in_quotes(text));
    }
    return std::string(text);
}

std::vector<std::string> parse_variable(std::string_view text) {
    const std::string_view name = text.substr(0, text.find('='));
    if (name.empty() || name.starts_with('-') || name.find_first_of(" \t\n,[") != name.npos) {
        fail("{} is not NAME or NAME=VALUE", in_quotes(text));
    }
    if (name.size() < text.size()) return {std::string(text)};
    const std::string start =
        name.ends_with('*') ? std::string(name, 0, name.size() - 1) : std::string(name) + "=";
    std::vector<std::string> found = current_environment();
    std::erase_if(found, [&](const std::string& assignment) { return !assignment.starts_with(start); });
    return found;
}

} // namespace yasmin
