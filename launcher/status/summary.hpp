#pragma once

#include <chrono>
#include <string>

#include "launcher/status/job_status.hpp"

namespace yasmin::job {

struct Outcome {
    std::string id;
    int status = 0, restarts = 0;
    std::chrono::milliseconds wall{0};
};

/// What --summary writes: JSON on the job and on each rank of its last attempt.
std::string summarise(const Outcome& outcome, const JobStatus& last_attempt);

} // namespace yasmin::job
