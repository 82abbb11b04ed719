// How libfabric is reached from outside this folder. A build without libfabric has absent.cpp in place of
// all the rest, and that or back_end.cpp also defines the calls of ../back_ends.hpp.
#pragma once

#include "runtime/transport/back_ends.hpp"

namespace yasmin::runtime {

/// Throws if libfabric cannot be had, or has no fitting provider.
std::unique_ptr<Endpoint> open_fabric(Node self, bool hardware_only);

} // namespace yasmin::runtime
