#pragma once

#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin {

/// How many cores, sockets or the like each host has. Other hosts are asked through a small job of
/// its own; a dry run takes them to be like this one, and says so.
std::vector<int> survey_hosts(const Options& options, const std::vector<Host>& hosts, Level level);

} // namespace yasmin
