#pragma once

namespace yasmin::warm {

/// Takes over from this user's present hub, if any, and serves until it is halted, retired or idle.
/// Closes standard error once it listens.
void run_hub();

} // namespace yasmin::warm
