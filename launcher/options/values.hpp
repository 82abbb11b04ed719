// The values that options take. Each function throws an Error that shows the text.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

/// A time as in base/duration.hpp, of ten years at most. One that is not zero gives at least a millisecond.
std::chrono::milliseconds parse_duration(std::string_view text);

/// "0,5" or "0-3,8", as ascending numbers. More than `most` of them are refused.
std::vector<int> parse_ranks(std::string_view text, std::size_t most);

/// "true", "yes", "on" or "1", and their opposites.
bool parse_switch(std::string_view text);

/// KEY=VALUE or "KEY VALUE", on one line, as it is.
std::string checked_ssh_option(std::string_view text);

/// NAME=VALUE as it is; for NAME or PREFIX*, this process's variables of that name, which may be none.
std::vector<std::string> parse_variable(std::string_view text);

} // namespace yasmin
