#pragma once

#include "launcher/plan/plan.hpp"

namespace yasmin::job {

/// Runs the job, again if it fails and may, and returns yrun's exit status. By then its output is
/// written and none of its processes is left. Throws an Error if it cannot even begin.
int run(const Options& options, const Plan& plan);

} // namespace yasmin::job
