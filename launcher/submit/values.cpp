#include "launcher/submit/values.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin::submit {

long parse_memory(std::string_view text) {
    std::string number = lowercase(text);
    if (number.ends_with('b')) number.pop_back();
    const std::size_t unit = number.empty() ? std::string::npos : std::string_view("mgt").find(number.back());
    const int count =
        unit == std::string::npos ? 0 : to_count(number.substr(0, number.size() - 1)).value_or(0);
    if (count == 0) fail("{} is not an amount of memory such as 512M or 4G", in_quotes(text));
    return static_cast<long>(count) << 10 * unit;
}

ArrayRange parse_array(std::string_view text) {
    const std::string_view span = text.substr(0, text.find(':'));
    const std::optional<CountRange> range = to_range(span);
    const auto step = span.size() == text.size() ? 1 : to_count(text.substr(span.size() + 1));
    if (!range || !contains(span, "-") || step.value_or(0) < 1) {
        fail("{} is not a range of indices such as 1-10 or 0-8:2", in_quotes(text));
    }
    return {range->first, range->last, *step};
}

} // namespace yasmin::submit
