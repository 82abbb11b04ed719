#pragma once

#include <memory>

#include "launcher/connect/route.hpp"

namespace yasmin::connect {

/// Logs in through libssh where that does just what ssh would, and leaves every other case, and
/// every doubt, to the system's ssh. `settings.via` can restrict it to either.
std::unique_ptr<Route> make_ssh_route(const Settings& settings);

} // namespace yasmin::connect
