#pragma once

#include "runtime/bootstrap/exchange.hpp"

namespace yasmin::runtime {

enum class MpiState { not_started, running, finalized };
/// That of whichever MPI library the process has.
MpiState mpi_state();

/// Over MPI_COMM_WORLD, if this process has started an MPI library with Open MPI's or MPICH's binary
/// interface; else null. That library may own the launcher's PMI connection, which cannot serve two clients.
std::unique_ptr<Exchange> open_mpi_exchange();

} // namespace yasmin::runtime
