// The terms in which the rest of the launcher speaks of MPI worlds.
#pragma once

#include "pmi/world.hpp"

namespace yasmin::mpi {

using pmi::Layout;
using pmi::RankId;
using pmi::SpawnedProgram;

} // namespace yasmin::mpi
