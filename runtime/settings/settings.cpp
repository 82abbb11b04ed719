#include "runtime/settings/settings.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin::runtime {
namespace {

struct Quantity {
    double number = 0;
    std::string unit; // lower case, without blanks
};

std::optional<Quantity> split_quantity(std::string_view text) {
    Quantity quantity;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), quantity.number);
    if (error != std::errc() || !(quantity.number >= 0)) return {};
    for (const unsigned char letter : std::string_view(end, text.end())) {
        if (!std::isspace(letter)) quantity.unit += static_cast<char>(std::tolower(letter));
    }
    return quantity;
}

std::optional<std::int64_t> scale(const Quantity& quantity,
                                  std::initializer_list<std::pair<std::string_view, double>> units) {
    for (const auto& [unit, factor] : units) {
        if (unit == quantity.unit && quantity.number * factor < 0x1p62) return quantity.number * factor;
    }
    return {};
}

std::string_view text_of(const char* name, std::string_view fallback) {
    const std::string_view given = trimmed(variable(name));
    return given.empty() ? fallback : given;
}

} // namespace

std::size_t parse_bytes(std::string_view name, std::string_view text) {
    if (auto size = split_quantity(text)) {
        if (size->unit.ends_with('b')) size->unit.resize(size->unit.size() - 1 - size->unit.ends_with("ib"));
        if (auto bytes =
                scale(*size, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}})) {
            return *bytes;
        }
    }
    fail("{}: {} is not a size such as 512M or 4G", name, in_quotes(text));
}

std::chrono::nanoseconds parse_duration(std::string_view name, std::string_view text) {
    if (const auto time = split_quantity(text)) {
        if (auto count = scale(*time, {{"us", 1e3}, {"ms", 1e6}, {"", 1e9}, {"s", 1e9}, {"m", 60e9}})) {
            return std::chrono::nanoseconds(*count);
        }
    }
    fail("{}: {} is not a time such as 200us or 30s", name, in_quotes(text));
}

std::string parse_word(std::string_view name, std::string_view text, std::string_view words) {
    std::string word = lowercase(text);
    const std::vector<std::string_view> known = split(words);
    if (std::find(known.begin(), known.end(), word) != known.end()) return word;
    fail("{}: {} is not {}", name, in_quotes(text),
         joined(std::vector<std::string>(known.begin(), known.end()), " or "));
}

const Settings& settings() {
    // Never destroyed: the runtime outlives the program's static objects.
    static const Settings* const all = [] {
        Settings read;
#define YASMIN_SETTING(field, name, Kind, fallback, help)                               \
    if (const std::string_view text = text_of("YASMIN_" name, fallback); !text.empty()) \
        read.field = SettingKinds::Kind::parse("YASMIN_" name, text);
#include "runtime/settings/settings.def"
#undef YASMIN_SETTING
        return new Settings(read);
    }();
    return *all;
}

} // namespace yasmin::runtime
