#pragma once

#include <string>
#include <vector>

#include "plugins/manager.hpp"

namespace yasmin {

/// One task on each host, with all that the job has there, beside any other step.
extern const StepStarter kSrun;

/// What ends the variables' names for each component of a heterogeneous job, or for the one of a plain job.
std::vector<std::string> slurm_component_suffixes();

} // namespace yasmin
