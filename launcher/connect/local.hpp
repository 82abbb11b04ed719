#pragma once

#include "launcher/connect/connector.hpp"

namespace yasmin::connect {

/// Whether the destination plainly means this user on this host, so that no login is needed.
/// Judges by the name alone and looks nothing up.
bool is_this_host(const Destination& destination);

} // namespace yasmin::connect
