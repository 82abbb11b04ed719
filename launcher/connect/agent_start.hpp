// From a login shell to a running agent: the command, the greeting, and a copy of yrun for a host
// that lacks one.
#pragma once

#include "launcher/connect/route.hpp"

namespace yasmin::connect {

enum class AgentSource {
    kInstalled, ///< the host's own yrun, or ours if it has none
    kBrought,   ///< ours
};

/// The host has a yrun that will not do, and another login with kBrought can replace it.
struct UnfitAgent : Error {
    using Error::Error;
};

/// The errand refers to `settings` and `cancellation`.
Errand agent_errand(const Settings& settings, AgentSource source, const Cancellation& cancellation);

/// This program or, for the yasmin tool, the yrun beside it.
std::string own_yrun();

/// Whether this process is a copy that was brought to its host.
bool was_brought();

} // namespace yasmin::connect
