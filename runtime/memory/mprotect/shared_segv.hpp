// SIGSEGV, shared between the runtime and the program. The runtime's handler sees each first, and passes
// those that are not its own to what the program has installed, as the kernel would have.
#pragma once

#include <atomic>
#include <csignal>

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// The C library's own signal for changing user ids, which only the C library blocks.
constexpr int kSetIdSignal = 33;

/// Runs with the program's signals blocked, for every SIGSEGV. The fault has no thread id, and needs no
/// access unless it may be a page fault. True if the access may be tried again.
using FaultHandler = bool (*)(const Fault& fault);

/// Null leaves every SIGSEGV to the program.
void take_faults_with(FaultHandler handler);
bool takes_faults();

/// Has a thread of another rank run its FaultHandler, unseen by the program. False if it cannot be reached.
bool send_epoch_signal(int process, int thread);
/// Does what that signal would, in a new thread that may have missed it. Call with signals blocked.
void act_on_epoch_signal();
/// Whether every new thread does so. That needs libyasmin's pthread_create to be the one that is called.
inline std::atomic<bool> new_threads_are_checked = false;

/// sigaction(SIGSEGV) for the program. False, and nothing is done, unless the signal is being shared.
bool exchange_programs_segv_action(const struct sigaction* wanted, struct sigaction* previous);

/// A fault kills a thread that blocks SIGSEGV. So in a process that will share it, a signal that Linux never
/// sends is its proxy in every mask, and is inherited, saved and restored just as SIGSEGV would be.
/// These two translate a program's mask into the kernel's and back, and do nothing in other processes.
void hide_segv(sigset_t& mask);
void restore_segv(sigset_t& mask);
/// The same for a signal that was waited for.
int restore_segv(int signal);

} // namespace yasmin::runtime
