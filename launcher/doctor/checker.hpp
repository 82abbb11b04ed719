#pragma once

#include <vector>

#include "launcher/doctor/diagnosis.hpp"

namespace yasmin::doctor {

/// Reaches the plan's hosts as yrun would, has each check itself, and then has them connect to each other.
std::vector<HostReport> check_hosts(const Options& options, const Plan& plan);

} // namespace yasmin::doctor
