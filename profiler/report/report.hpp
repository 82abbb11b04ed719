// The forms that a report takes. None of them does I/O.
#pragma once

#include "base/profile_report.hpp"
#include "profiler/analysis/analysis.hpp"

namespace yasmin::profile {

ProfileReport make_report(const Profile& profile);

/// One HTML page, with no script and nothing to load.
std::string make_page(const Profile& profile, const Analysis& analysis);
/// JSON, as docs/profiling.md describes it.
std::string make_data(const Profile& profile, const Analysis& analysis);
/// JSON in the Trace Event Format, which Perfetto reads.
std::string make_trace(const Profile& profile);

} // namespace yasmin::profile
