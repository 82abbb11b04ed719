// Sockets set up the way the transport needs them: non-blocking and closed on exec.
#pragma once

#include <string>

#include "base/tcp_listener.hpp"
#include "runtime/transport/tcp/watchdog.hpp"

namespace yasmin::runtime::transport::tcp {

std::string own_address_of(int socket);

/// Empty when no connection is pending. A socket that has been `idle` that long probes the other host.
Fd accept_connection(int listener, Duration idle);

/// Starts to connect. Empty, with errno set, if that fails at once.
Fd start_connect(const std::string& address, const std::string& port, Duration idle);

/// How long a socket goes unanswered before the kernel gives it up: half of YASMIN_LINK_TIMEOUT. The other
/// half goes to reconnecting.
Duration socket_timeout();

TcpState tcp_state_of(int socket);

} // namespace yasmin::runtime::transport::tcp
