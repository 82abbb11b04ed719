// Takes the place of pmix_exchange.cpp in a build without PMIx.
#include "base/error.hpp"
#include "runtime/bootstrap/pmix_exchange.hpp"

namespace yasmin::runtime {

std::unique_ptr<Exchange> open_pmix_exchange() {
    fail("the launcher offers only PMIx, and this Yasmin was built without it; use yrun or srun --mpi=pmi2");
}

} // namespace yasmin::runtime
