// srun reads its options from variables too. Only those that are known to do harm are kept from it, since
// each release needs new ones to find and to trust its cluster.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugins/manager.hpp"

namespace yasmin::slurm {

/// As StepStarter::withholds.
bool withholds(std::string_view name, const StepOptions& options);

/// The variables with which srun starts the agents' step.
std::vector<std::string> srun_environment(const StepOptions& options);

} // namespace yasmin::slurm
