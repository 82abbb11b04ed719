#include "hostfiles/host_pattern.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "hostfiles/host_list.hpp"

namespace yasmin {
namespace {

constexpr std::size_t kLongestName = 253;

bool is_name_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '-' || letter == '_' || letter == '.';
}

bool is_plain(std::string_view text) { return std::all_of(text.begin(), text.end(), is_name_letter); }

/// With or without a zone, as in "fe80::1%eth0".
bool is_ipv6(std::string_view text) {
    if (text.find(':') == text.npos || text.find('\0') != text.npos || text.size() > kLongestName)
        return false;
    const std::size_t zone = text.find('%');
    in6_addr address;
    return ::inet_pton(AF_INET6, std::string(text.substr(0, zone)).c_str(), &address) == 1 &&
           (zone == text.npos || is_plain(text.substr(zone + 1)));
}

} // namespace

HostPattern::HostPattern(std::string_view entry) {
    std::string_view name = entry;
    if (const std::size_t at = name.rfind('@'); at != name.npos) {
        user_ = checked_user(name.substr(0, at));
        name.remove_prefix(at + 1);
    }
    if (is_ipv6(name)) {
        parts_.push_back({std::string(name)});
        return;
    }
    const std::size_t colon = name.find(':', name.starts_with('[') ? name.find(']') : 0);
    const std::string_view bare = name.substr(0, colon);
    if (bare.starts_with('[') && bare.ends_with(']') && is_ipv6(bare.substr(1, bare.size() - 2))) {
        parts_.push_back({std::string(bare.substr(1, bare.size() - 2))});
    } else if (bare.empty()) {
        fail("{} has no host name", in_quotes(entry));
    } else {
        parse_name(bare);
    }
    if (colon == name.npos) return;
    const std::string_view count = name.substr(colon + 1);
    if (!is_digits(count)) fail("{}: a number of slots must follow the colon", in_quotes(entry));
    slots_ = parse_count(count, 0, kMaxRanks, entry);
}

void HostPattern::parse_name(std::string_view name) {
    const auto refuse = [&](std::string_view why) {
        fail("{} is not a host name: {}", in_quotes(name), why);
    };
    if (name.starts_with('-') || name.starts_with('.')) refuse(fmt::format("it starts with \"{}\"", name[0]));
    if (is_digits(name)) refuse("it is a number; write slots as HOST:N");

    std::size_t longest = 0;
    for (std::string_view rest = name; !rest.empty();) {
        Part part{std::string(rest.substr(0, rest.find('[')))};
        if (!is_plain(part.text)) refuse("a name has only letters, digits, \"-\", \"_\" and \".\"");
        rest.remove_prefix(part.text.size());
        if (!rest.empty()) {
            const std::size_t close = rest.find(']');
            if (close == rest.npos) refuse("\"]\" is missing");
            part.ranges = parse_ranges(rest.substr(1, close - 1), name);
            rest.remove_prefix(close + 1);
        }
        std::size_t widest = 0;
        for (const Range& range : part.ranges) widest = std::max(widest, range.width);
        longest += part.text.size() + widest;
        if (longest > kLongestName) refuse(fmt::format("it is longer than {} characters", kLongestName));
        parts_.push_back(std::move(part));
    }
}

std::vector<HostPattern::Range> HostPattern::parse_ranges(std::string_view list, std::string_view name) {
    std::vector<Range> ranges;
    std::size_t count = 0;
    for (const std::string_view item : split(list, ",")) {
        const std::size_t dash = item.find('-');
        const std::string_view from = trimmed(item.substr(0, dash));
        const std::string_view to = dash == item.npos ? from : trimmed(item.substr(dash + 1));
        if (!is_digits(from) || !is_digits(to)) {
            fail("{}: {} is not a number or a range such as 1-4", in_quotes(name), in_quotes(item));
        }
        const std::optional<int> first = to_count(from), last = to_count(to);
        if (!first || !last) fail("{}: {} is too large", in_quotes(name), in_quotes(item));
        if (*last < *first) fail("{}: the range {} runs backwards", in_quotes(name), item);
        ranges.push_back({*first, *last, from.size()});
        count += static_cast<std::size_t>(*last - *first) + 1;
    }
    if (ranges.empty()) fail("{} has empty brackets", in_quotes(name));
    if (count > kMaxHosts / size_) {
        fail("{} stands for more than {} hosts, which is the limit", in_quotes(name), kMaxHosts);
    }
    size_ *= count;
    return ranges;
}

void HostPattern::expand(const std::function<void(const std::string&)>& take) const {
    std::string name;
    expand(0, name, take);
}

void HostPattern::expand(std::size_t part, std::string& name,
                         const std::function<void(const std::string&)>& take) const {
    if (part == parts_.size()) return take(name);
    name += parts_[part].text;
    if (parts_[part].ranges.empty()) return take(name);
    const std::size_t stem = name.size();
    for (const Range& range : parts_[part].ranges) {
        for (long number = range.first; number <= range.last; ++number) {
            name.resize(stem);
            const std::string digits = std::to_string(number);
            name.append(range.width - std::min(range.width, digits.size()), '0').append(digits);
            expand(part + 1, name, take);
        }
    }
}

std::vector<std::string_view> split_entries(std::string_view list) {
    std::vector<std::string_view> entries;
    bool in_brackets = false;
    for (std::size_t start = 0, i = 0; i <= list.size(); ++i) {
        if (i < list.size()) {
            if (list[i] == '[' || list[i] == ']') in_brackets = list[i] == '[';
            if (in_brackets || (list[i] != ',' && kBlanks.find(list[i]) == kBlanks.npos)) continue;
        }
        if (i > start) entries.push_back(list.substr(start, i - start));
        start = i + 1;
    }
    return entries;
}

std::string checked_user(std::string_view name) {
    const auto allowed = [](char letter) { return is_name_letter(letter) || letter == '@'; };
    if (name.empty() || name.starts_with('-') || name.size() > kLongestName ||
        !std::all_of(name.begin(), name.end(), allowed)) {
        fail("{} is not a user name", in_quotes(name));
    }
    return std::string(name);
}

} // namespace yasmin
