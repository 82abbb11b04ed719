// How a user's other processes on this host reach a running yrun. Both ends check who the other is.
#pragma once

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace yasmin::debug {

Fd listen_as_job(const std::string& job);

/// Empty unless this user has such a job.
Fd connect_to_job(const std::string& job);

/// The ids of this user's jobs.
std::vector<std::string> list_jobs();

} // namespace yasmin::debug
