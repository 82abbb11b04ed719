#pragma once

namespace yasmin::persistent {

/// Takes over from this user's present multiplexer, if any, and serves until it is halted, retired or idle.
/// Closes standard error once it listens.
void run_multiplexer();

} // namespace yasmin::persistent
