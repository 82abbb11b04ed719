// From a login shell to a running agent: the command, and the dialogue that follows it.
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

} // namespace yasmin::connect
