// What MPI libraries need when each rank starts a container of its own.
#pragma once

#include <string>
#include <vector>

namespace yasmin::mpi {

/// Adds to `variables`, which are the rank's own for PMI and PMIx, if the command line names a container's
/// starter. What the user has set in `environment` stands.
void add_container_settings(const std::vector<std::string>& argv, const std::vector<std::string>& environment,
                            std::vector<std::string>& variables);

} // namespace yasmin::mpi
