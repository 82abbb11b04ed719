// HTML, built so that a string can only ever become text.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace yasmin::profile {

struct Markup {
    Markup& operator+=(const Markup& more) {
        source += more.source;
        return *this;
    }

    std::string source;
};

inline const std::string& as_markup(const Markup& markup) { return markup.source; }

template <class Number>
requires std::is_arithmetic_v<Number> Number as_markup(Number number) { return number; }

inline std::string as_markup(std::string_view text) {
    std::string source;
    for (const char character : text) {
        if (std::string_view("<>&\"'").find(character) == text.npos) {
            source += character;
        } else {
            source += fmt::format("&#{};", static_cast<int>(character));
        }
    }
    return source;
}

/// As fmt::format, but every string among the values is escaped.
template <std::size_t length, class... Values>
Markup html(const char (&pattern)[length], const Values&... values) {
    return {fmt::format(fmt::runtime(pattern), as_markup(values)...)};
}

} // namespace yasmin::profile
