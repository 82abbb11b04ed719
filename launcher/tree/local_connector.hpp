#pragma once

#include <memory>
#include <string_view>

#include "launcher/connect/connector.hpp"

namespace yasmin::tree {

/// Follows connect::kAgentFlag for an agent whose parent is on its own host. Its standard input is a
/// socket to that parent, and it sends no greeting.
inline constexpr std::string_view kLocalFlag = "--local";

/// Starts agents on this host, with no login, whatever the destination says.
std::unique_ptr<connect::Connector> make_local_connector(EventLoop& loop);

} // namespace yasmin::tree
