#pragma once

#include <vector>

#include "launcher/doctor/diagnosis.hpp"

namespace yasmin::doctor {

/// Reaches the plan's hosts as yrun would, has each examine itself, and then has them call each other.
std::vector<Visit> visit_hosts(const Options& options, const Plan& plan);

} // namespace yasmin::doctor
