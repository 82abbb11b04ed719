#pragma once

#include "launcher/tree/parent_connection.hpp"

namespace yasmin::persistent {

/// Stays on a booted host until the multiplexer goes, and forks an agent for each job that comes through it.
void run_persistent_agent(tree::Parent mux);

} // namespace yasmin::persistent
