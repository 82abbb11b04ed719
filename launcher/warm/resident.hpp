#pragma once

#include "launcher/tree/parent_link.hpp"

namespace yasmin::warm {

/// Stays on a booted host until the hub goes, and forks an agent for each job that comes through it.
void run_resident(tree::Parent hub);

} // namespace yasmin::warm
