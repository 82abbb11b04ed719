#pragma once

#include <cstdint>
#include <string_view>

#include "base/fd.hpp"

namespace yasmin {

/// Zeroes leave the choice to the kernel.
struct PortRange {
    int first = 0, last = 0;
};

/// Reads the value of YASMIN_PORTS: "50000-50199", one port, or nothing. Throws if it is malformed.
PortRange parse_port_range(std::string_view text);

/// Listens, without blocking, on every address of the host. Throws if no port of the range is free.
Fd listen_on(PortRange ports);
std::uint16_t port_of(int socket);

} // namespace yasmin
