#pragma once

#include "plugins/manager.hpp"

namespace yasmin::slurm {

/// Starts agents as the tasks of a step, beside any other step.
extern const StepStarter kSrun;

} // namespace yasmin::slurm
