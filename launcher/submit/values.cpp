#include "launcher/submit/values.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/options/values.hpp"

namespace yasmin::submit {
namespace {

int parse_signal(std::string_view text) {
    const std::string name = lowercase(text);
    for (int signal = 1; signal <= SIGRTMAX; ++signal) {
        const std::string known = lowercase(signal_name(signal));
        if (name != known && "sig" + name != known && name != std::to_string(signal)) continue;
        if (signal == SIGKILL || signal == SIGSTOP || signal == SIGCHLD)
            fail("{} cannot warn the ranks; take USR1, say", signal_name(signal));
        return signal;
    }
    fail("{} is not a signal such as USR1 or TERM", in_quotes(text));
}

} // namespace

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
    const std::string_view indices = text.substr(0, text.find('%')),
                           span = indices.substr(0, indices.find(':'));
    const std::optional<CountRange> range = to_range(span);
    const auto step = span.size() == indices.size() ? 1 : to_count(indices.substr(span.size() + 1));
    const bool limited = indices.size() < text.size();
    const int most_at_once = limited ? to_count(text.substr(indices.size() + 1)).value_or(0) : 0;
    if (!range || !contains(span, "-") || step.value_or(0) < 1 || (limited && most_at_once < 1)) {
        fail("{} is not a range of indices such as 1-10, 0-8:2 or 1-100%4", in_quotes(text));
    }
    return {range->first, range->last, *step, most_at_once};
}

TimeWarning parse_warning(std::string_view text) {
    constexpr std::chrono::seconds kLongestLead{65535}; // Slurm's
    TimeWarning warning{.through_yrun = text.starts_with("B:")};
    if (warning.through_yrun) text.remove_prefix(2);
    const std::size_t at = text.find('@');
    warning.signal = parse_signal(text.substr(0, at));
    if (at != text.npos)
        warning.lead = std::chrono::ceil<std::chrono::seconds>(parse_duration(text.substr(at + 1)));
    if (warning.lead.count() < 1 || warning.lead > kLongestLead)
        fail("{}: the time must be between 1 and {} s", in_quotes(text), kLongestLead.count());
    return warning;
}

} // namespace yasmin::submit
