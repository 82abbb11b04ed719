// The patterns of ssh_config and known_hosts, where only * and ? are special.
#pragma once

#include <string_view>
#include <vector>

namespace yasmin::connect {

bool matches(std::string_view text, std::string_view pattern);

/// True if some pattern matches and none that starts with ! does.
bool matches_list(std::string_view text, const std::vector<std::string_view>& patterns);

} // namespace yasmin::connect
