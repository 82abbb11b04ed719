// What an allocation adds to a plan, beyond its hosts.
#pragma once

#include "launcher/plan/manager_names.hpp"
#include "launcher/plan/plan.hpp"

namespace yasmin {

/// Settles how agents start, and which of the manager's bindings hold for the ranks.
void fit_to_allocation(Plan& plan, const Options& options, const Manager& manager,
                       const Allocation& allocation, ManagerNames& names);

} // namespace yasmin
