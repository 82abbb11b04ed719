#pragma once

#include <memory>

#include "launcher/connect/remote_shell.hpp"

namespace yasmin::connect {

/// Logs in through libssh where that does just what ssh would, and leaves every other case, and
/// every doubt, to the system's ssh. `settings.via` can restrict it to either.
std::unique_ptr<RemoteShell> make_secure_shell(const Settings& settings);

} // namespace yasmin::connect
