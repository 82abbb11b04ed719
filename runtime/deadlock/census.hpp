#pragma once

#include "runtime/deadlock/wait_table.hpp"

namespace yasmin::runtime::deadlock {

/// Checks with the kernel that each thread of this process is a helper, has ended, waits in the library,
/// joins a thread that waits, or sleeps in libgomp until another thread of its team wakes it. Empty if not.
/// Otherwise a value that differs once one of the last kind has run. No thread may leave `waits` meanwhile.
std::optional<std::uint64_t> take_census(const WaitTable::Entries& waits);

} // namespace yasmin::runtime::deadlock
