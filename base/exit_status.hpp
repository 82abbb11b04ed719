#pragma once

namespace yasmin {

/// What yrun and yasmin exit with when the status is not a rank's or a job's own. They are timeout(1)'s.
constexpr int kTimedOut = 124, kOwnFailure = 125, kNotExecutable = 126, kNotFound = 127;

} // namespace yasmin
