#pragma once

#include "runtime/deadlock/explanation.hpp"

namespace yasmin::runtime::deadlock {

/// Prints the message and, under yrun, waits until stack traces have followed it. True if the job is to end.
bool announce(std::span<const RankWaits> ranks);

} // namespace yasmin::runtime::deadlock
