// Gathers what the message about a deadlock needs to know of this rank.
#pragma once

#include "runtime/deadlock/explanation.hpp"
#include "runtime/deadlock/wait_table.hpp"

namespace yasmin::runtime::deadlock {

/// The call into the library that the calling thread is in, by the name that the program knows. It reads the
/// stack, so that calls need not record their names.
std::string public_call();

/// The waits, locks and groups. It fits into one message.
RankWaits describe_rank(const WaitTable::Entries& waits);

} // namespace yasmin::runtime::deadlock
