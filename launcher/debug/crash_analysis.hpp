// An inspector's part in finding out why a Yasmin program has crashed. bad_address.hpp draws the conclusions.
#pragma once

#include "launcher/debug/tracee.hpp"

namespace yasmin::debug {

/// Gives the snapshot an explanation, if the rank's own segments have one. Call once its stack is unwound.
void explain_address(StoppedProcess& process, const std::string& maps, Tracee& tracee);

/// The same for a crash inside this function of the C library. Call after `explain_address`.
void explain_call(Tracee& tracee, std::string_view function);

/// Whether only other ranks' memory could explain the crash.
bool needs_search(const Snapshot& snapshot);

Owners find_owners(const FindOwners& request);

} // namespace yasmin::debug
