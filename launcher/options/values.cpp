#include "launcher/options/values.hpp"

#include <cmath>
#include <set>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin {

std::chrono::milliseconds parse_duration(std::string_view text) {
    constexpr std::chrono::days kLongest{3650};
    const auto time = to_duration(text);
    if (!time) fail("{} is not a time such as 90s, 10m, 1h30m or 01:30:00", in_quotes(text));
    if (*time > kLongest) fail("{} is more than {} days", in_quotes(text), kLongest.count());
    const long long least = time->count() > 0; // to several options, 0 means no limit
    return std::chrono::milliseconds(std::max(std::llround(time->count() * 1000), least));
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
