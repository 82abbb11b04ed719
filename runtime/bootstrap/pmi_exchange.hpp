#pragma once

#include "base/fd.hpp"
#include "runtime/bootstrap/exchange.hpp"

namespace yasmin::runtime {

/// Over PMI-2, on a socket that the launcher has left open, and that stays open.
std::unique_ptr<Exchange> open_pmi_exchange(int inherited);

/// The same on a connection to the launcher's port.
std::unique_ptr<Exchange> open_pmi_exchange(Fd connection);

} // namespace yasmin::runtime
