// Addresses, and sockets set up the way the transport needs them: non-blocking and closed on exec.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fd.hpp"

namespace yasmin::runtime::tcp {

/// This host's addresses as text, with blanks between. `interfaces` is a comma list, or empty for all.
std::string list_host_addresses(const std::string& interfaces);

/// Which of another host's addresses are worth dialling from this one.
std::vector<std::string> paths_between(const std::string& own_addresses, const std::string& their_addresses);

/// Listens on every address of the host, on a port that the kernel picks.
Fd listen_on_any_port();
std::uint16_t port_of(int socket);

/// Empty when nobody is waiting.
Fd accept_caller(int listener);

/// Starts to connect. Empty, with errno set, if that fails at once.
Fd dial(const std::string& address, const std::string& port);

} // namespace yasmin::runtime::tcp
