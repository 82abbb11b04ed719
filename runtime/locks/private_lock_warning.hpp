#pragma once

#include "runtime/ipc/services.hpp"

namespace yasmin::runtime {

/// Call when a rank first takes a lock in private memory. Warns, once in the job, if there are other ranks
/// and this one has never started a thread. It is no error, since the code may be meant for several threads
/// too.
void warn_of_private_lock(Services& services, const void* lock);

} // namespace yasmin::runtime
