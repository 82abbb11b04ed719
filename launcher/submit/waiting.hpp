#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "plugins/batch.hpp"

namespace yasmin::submit {

/// Returns once the job has ended, having asked its manager no more often than that allows.
/// Throws only if the manager has failed to answer for a long time.
JobState wait_for(const BatchSystem& system, const std::string& id,
                  const std::function<void(std::chrono::milliseconds)>& sleep);

} // namespace yasmin::submit
