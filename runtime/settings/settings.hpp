#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace yasmin::runtime {

/// Reads "64M", "1.5 GiB" and the like. Throws an Error that cites `name`.
std::size_t parse_bytes(std::string_view name, std::string_view text);

/// Reads a time as in base/duration.hpp. Throws an Error that cites `name`.
std::chrono::nanoseconds parse_duration(std::string_view name, std::string_view text);

/// Gives the one of the blank-separated `words` that `text` is, in any case. Throws an Error that cites
/// `name`.
std::string parse_word(std::string_view name, std::string_view text, std::string_view words);

/// The kinds of value. Each has a type, a parser, and a form to show in help.
struct SettingKinds {
    struct Text {
        using Value = std::string;
        static constexpr std::string_view kForm = "TEXT";
        static Value parse(std::string_view, std::string_view text) { return Value(text); }
    };
    struct Bytes {
        using Value = std::size_t;
        static constexpr std::string_view kForm = "SIZE";
        static constexpr auto parse = parse_bytes;
    };
    struct Duration {
        using Value = std::chrono::nanoseconds;
        static constexpr std::string_view kForm = "TIME";
        static constexpr auto parse = parse_duration;
    };

    struct Words {
        char text[48]{};
        constexpr Words(const char* words) {
            for (char* next = text; *words;) *next++ = *words++;
        }
    };
    template <Words words>
    struct OneOf {
        using Value = std::string;
        static constexpr std::string_view kForm = words.text;
        static Value parse(std::string_view name, std::string_view text) {
            return parse_word(name, text, kForm);
        }
    };
};

/// A field for each row of settings.def. One that is unset and has no default is empty or zero.
struct Settings {
#define YASMIN_SETTING(field, name, Kind, fallback, help) SettingKinds::Kind::Value field{};
#include "runtime/settings/settings.def"
#undef YASMIN_SETTING
};

/// From the environment. Throws if a value is malformed.
Settings read_settings();

/// What the first call has read.
const Settings& settings();

} // namespace yasmin::runtime
