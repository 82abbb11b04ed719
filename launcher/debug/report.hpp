// Snapshots as text. Does no I/O.
#pragma once

#include <string>
#include <vector>

#include "launcher/debug/messages.hpp"

namespace yasmin::debug {

/// A heading that names `rank`, and then the frames, innermost first. No newline ends it.
std::string backtrace(const Snapshot& crash, const std::string& rank);

/// One tree of all the stacks, with the most common stack first, and then who waits for whom.
std::string merged_stacks(const std::vector<Snapshot>& ranks);

} // namespace yasmin::debug
