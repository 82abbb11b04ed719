#include "launcher/output/folding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace yasmin::output {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// The runs of digits, as parts of `name`. IPv6 addresses have none, since brackets mean something else
/// there.
std::vector<std::string_view> numbers_in(std::string_view name) {
    std::vector<std::string_view> numbers;
    if (contains(name, ":")) return numbers;
    for (std::size_t at = 0; (at = name.find_first_of(kDigits, at)) != name.npos;) {
        const std::string_view digits = name.substr(at, name.find_first_not_of(kDigits, at) - at);
        if (digits.size() <= 9) numbers.push_back(digits);
        at += digits.size();
    }
    return numbers;
}

std::string without_numbers(std::string_view name) {
    std::string rest(name);
    for (const std::string_view number : numbers_in(name))
        rest.replace(number.data() - name.data(), number.size(), number.size(), '#');
    rest.erase(std::unique(rest.begin(), rest.end(), [](char a, char b) { return a == '#' && b == '#'; }),
               rest.end());
    return rest;
}

/// A range keeps the width of its first number, as "08-10" and "8-10" do.
std::string as_padded_ranges(std::vector<std::string_view> numbers) {
    std::ranges::sort(numbers, {}, [](std::string_view digits) { return std::pair(digits.size(), digits); });
    std::vector<std::string> ranges;
    for (auto first = numbers.begin(), last = first; first != numbers.end(); first = ++last) {
        while (last + 1 != numbers.end() &&
               last[1] == fmt::format("{:0{}}", *to_count(*last) + 1, first->size()))
            ++last;
        ranges.push_back(first == last ? std::string(*first) : fmt::format("{}-{}", *first, *last));
    }
    return joined(ranges, ",");
}

/// The names differ only in their numbers.
void fold_alike(const std::vector<std::string_view>& names, std::vector<std::string>& folded) {
    if (names.size() == 1) return folded.push_back(std::string(names[0]));
    const std::vector<std::string_view> model = numbers_in(names[0]);
    std::size_t place = 0;
    for (const std::string_view name : names) {
        const std::vector<std::string_view> numbers = numbers_in(name);
        for (std::size_t i = place; i < model.size(); ++i) {
            if (numbers[i] != model[i]) place = i;
        }
    }
    std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string_view>> by_surroundings;
    for (const std::string_view name : names) {
        const std::string_view number = numbers_in(name)[place];
        const std::size_t at = number.data() - name.data();
        by_surroundings[{name.substr(0, at), name.substr(at + number.size())}].push_back(number);
    }
    for (const auto& [around, numbers] : by_surroundings) {
        const std::string list = as_padded_ranges(numbers);
        folded.push_back(fmt::format("{}{}{}", around.first, numbers.size() == 1 ? list : "[" + list + "]",
                                     around.second));
    }
}

} // namespace

std::string fold_hosts(const std::set<std::string>& names) {
    std::map<std::string, std::vector<std::string_view>> alike;
    for (const std::string& name : names) alike[without_numbers(name)].push_back(name);
    std::vector<std::string> folded;
    for (const auto& entry : alike) fold_alike(entry.second, folded);
    return joined(folded, ",");
}

} // namespace yasmin::output
