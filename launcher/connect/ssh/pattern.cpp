#include "launcher/connect/ssh/pattern.hpp"

#include <fnmatch.h>

#include <string>

namespace yasmin::connect {

bool matches(std::string_view text, std::string_view pattern) {
    if (pattern.find_first_of("*?") == pattern.npos) return text == pattern;
    std::string escaped;
    for (const char c : pattern) {
        if (c == '[' || c == '\\') escaped += '\\';
        escaped += c;
    }
    return ::fnmatch(escaped.c_str(), std::string(text).c_str(), 0) == 0;
}

bool matches_list(std::string_view text, const std::vector<std::string_view>& patterns) {
    bool found = false;
    for (const std::string_view pattern : patterns) {
        const bool negated = pattern.starts_with('!');
        if (!matches(text, pattern.substr(negated))) continue;
        if (negated) return false;
        found = true;
    }
    return found;
}

} // namespace yasmin::connect
