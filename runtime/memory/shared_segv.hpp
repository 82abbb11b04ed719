// SIGSEGV, shared between the runtime and the program. The runtime's handler sees each first, and passes
// those that are not its own to what the program has installed, as the kernel would have.
#pragma once

#include <csignal>

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// Runs with all signals blocked, and gets no thread id. True if the access may be tried again.
using FaultHandler = bool (*)(const Fault& fault);

void share_segv(FaultHandler handler);
/// Gives the signal back to the program.
void stop_sharing_segv();

/// sigaction(SIGSEGV) for the program. False, and nothing is done, unless the signal is being shared.
bool exchange_programs_segv_action(const struct sigaction* wanted, struct sigaction* previous);

/// A fault kills a thread that blocks SIGSEGV. So in a process that will share it, a signal that Linux never
/// sends stands in for it in every mask, and is inherited, saved and restored just as SIGSEGV would be.
/// These two translate a program's mask into the kernel's and back, and do nothing in other processes.
void stand_in_for_segv(sigset_t& mask);
void restore_segv(sigset_t& mask);

} // namespace yasmin::runtime
