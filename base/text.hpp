// Small operations on text. Case and blanks mean ASCII's, whatever the locale.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

constexpr std::string_view kBlanks = " \t\r\n\f\v";

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// The pieces between any of the separators, less the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = kBlanks);

std::string joined(std::span<const std::string> pieces, std::string_view separator);

/// True if there is at least one character, and all are digits.
bool is_digits(std::string_view text);

/// Digits alone, whose value fits.
std::optional<int> to_count(std::string_view text);

/// The same within bounds. Throws an Error that shows `what`, such as "slots=two".
int parse_count(std::string_view text, int least, int most, std::string_view what);

struct CountRange {
    int first, last;
};

/// "4-7", or "4" for a range of one. Nothing if it is neither, or runs backwards.
std::optional<CountRange> to_range(std::string_view text, std::string_view dashes = "-");

/// What follows the path's last slash.
inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// For a message: the last line that is not blank, cut short and made safe to print.
std::string last_line(std::string_view text);

/// For a message: in double quotes, with unprintable bytes escaped, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// One word for sh, csh and fish alike; only csh cannot take a newline. Plain words stay as they are.
std::string shell_word(std::string_view text);

/// As in "1 host" and "2 hosts".
std::string counted(std::size_t count, std::string_view noun);

/// As in "400 MiB" and "12.5 GiB".
std::string in_bytes(std::size_t bytes);

/// Ascending numbers as in "0-3,8".
std::string as_ranges(std::span<const int> numbers);

std::string in_hex(std::span<const unsigned char> bytes);

/// So many random bytes, fit for a secret, in hexadecimal.
std::string random_hex(std::size_t bytes);

/// The value of one of this process's environment variables; empty if it is not set.
std::string_view variable(const std::string& name);

} // namespace yasmin
