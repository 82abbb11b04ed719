// Snapshots as text. Does no I/O.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "launcher/debug/messages.hpp"

namespace yasmin::debug {

/// A heading that names `rank`, the frames, innermost first, and the explanation. No newline ends it.
std::string backtrace(const Snapshot& crash, const std::string& rank);

/// Gives the name of a global rank's host.
using HostOfRank = std::function<std::string(int)>;

/// One tree of all the stacks, with the most common stack first, and then who waits for whom.
std::string merged_stacks(const std::vector<Snapshot>& ranks, const HostOfRank& host_of);

} // namespace yasmin::debug
