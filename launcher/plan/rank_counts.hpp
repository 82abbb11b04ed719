// How many ranks each of a job's programs gets.
#pragma once

#include "launcher/plan/planner.hpp"

namespace yasmin {

/// The cores that one of the program's ranks takes, if the job's programs differ in that, and otherwise 0.
int width_of(const Options& options, std::size_t program);

/// A program without a count takes its own hosts' slots, or what the others leave of the shared ones or of
/// the rankfile.
std::vector<ProgramPlan> count_ranks(const Options& options, const AvailableHosts& available);

} // namespace yasmin
