#pragma once

#include <set>
#include <string>

namespace yasmin::output {

/// Host names as in "gpu7,node[01-04,09]": sorted, and in the notation that -H reads. Of the numbers
/// in names that are otherwise alike, the last that differs is folded.
std::string fold_hosts(const std::set<std::string>& names);

} // namespace yasmin::output
