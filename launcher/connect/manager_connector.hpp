#pragma once

#include "launcher/connect/connector.hpp"
#include "plugins/manager.hpp"

namespace yasmin::connect {

/// Starts agents through the manager's own starter, so that it accounts for them and can end them.
std::unique_ptr<Connector> make_manager_connector(EventLoop& loop, Settings settings, const Manager& manager);

} // namespace yasmin::connect
