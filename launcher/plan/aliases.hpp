// Two names of one host, which only the hosts themselves can reveal.
#pragma once

#include "launcher/plan/planner.hpp"

namespace yasmin {

/// Makes one host of each alias in the plan and the name that it stands for. Their slots add up and keep
/// their places in the order, unless they were a number for each host, as with --ppn. Throws if their
/// settings contradict each other.
AvailableHosts merge_aliases(const Options& options, AvailableHosts available, const Plan& plan,
                             const std::vector<Alias>& aliases);

} // namespace yasmin
