#include "base/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/error.hpp"

namespace yasmin {

std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(kBlanks);
    if (first == text.npos) return {};
    return text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = text.find_first_not_of(separators); start != text.npos;) {
        // find_first_of makes a call for each character, and find makes one.
        const std::size_t end =
            separators.size() == 1 ? text.find(separators[0], start) : text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::string joined(std::span<const std::string> pieces, std::string_view separator) {
    return fmt::format("{}", fmt::join(pieces, separator));
}

bool is_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

std::optional<int> to_count(std::string_view text) {
    int value = 0;
    if (!is_digits(text) ||
        std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
        return std::nullopt;
    }
    return value;
}

int parse_count(std::string_view text, int least, int most, std::string_view what) {
    if (!is_digits(text.substr(text.starts_with('-')))) fail("{} is not a number", in_quotes(what));
    const std::optional<int> value = to_count(text);
    if (!value || *value < least || *value > most) {
        fail("{} is out of range ({} to {})", in_quotes(what), least, most);
    }
    return *value;
}

std::optional<CountRange> to_range(std::string_view text, std::string_view dashes) {
    const std::size_t dash = text.find_first_of(dashes);
    const std::optional<int> first = to_count(trimmed(text.substr(0, dash)));
    const std::optional<int> last = dash == text.npos ? first : to_count(trimmed(text.substr(dash + 1)));
    if (!first || !last || *last < *first) return std::nullopt;
    return CountRange{*first, *last};
}

std::string last_line(std::string_view text) {
    constexpr std::size_t kLongestLine = 300;
    text = trimmed(text);
    std::string line(trimmed(text.substr(text.rfind('\n') + 1)).substr(0, kLongestLine));
    std::replace_if(
        line.begin(), line.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    return line;
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t kLongest = 100;
    return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

std::string shell_word(std::string_view text) {
    constexpr std::string_view kPlain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    if (!text.empty() && text.find_first_not_of(kPlain) == text.npos) return std::string(text);
    std::string word = "'";
    for (const char letter : text) {
        // Within quotes, fish gives a meaning to the backslash and csh to the exclamation mark.
        const bool special = letter == '\'' || letter == '\\' || letter == '!';
        word += special ? std::string{'\'', '\\', letter, '\''} : std::string{letter};
    }
    return word + "'";
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string in_bytes(std::size_t bytes) {
    constexpr const char* kUnits[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    const auto fits = [&](std::size_t unit) { return bytes / unit >= (bytes % unit == 0 ? 1 : 10); };
    std::size_t power = 0;
    while (power + 1 < std::size(kUnits) && fits(std::size_t{1024} << 10 * power)) ++power;
    const double number = static_cast<double>(bytes) / static_cast<double>(std::size_t{1} << 10 * power);
    return number < 100 ? fmt::format("{:.3g} {}", number, kUnits[power])
                        : fmt::format("{:.0f} {}", number, kUnits[power]);
}

std::string as_ranges(std::span<const int> numbers) {
    std::string text;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
        text += fmt::format("{}{}", first ? "," : "", numbers[first]);
        if (last > first) text += fmt::format("-{}", numbers[last]);
    }
    return text;
}

std::string in_hex(std::span<const unsigned char> bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string random_hex(std::size_t bytes) {
    std::vector<unsigned char> random(bytes);
    checked(::getentropy(random.data(), bytes), "cannot get random bytes");
    return in_hex(random);
}

std::string_view variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value ? value : "";
}

} // namespace yasmin
