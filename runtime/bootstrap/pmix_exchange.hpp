#pragma once

#include "runtime/bootstrap/exchange.hpp"

namespace yasmin::runtime {

/// Over the launcher's PMIx server. Loads the PMIx library, and throws an Error that names the cure if it
/// cannot.
std::unique_ptr<Exchange> open_pmix_exchange();

} // namespace yasmin::runtime
