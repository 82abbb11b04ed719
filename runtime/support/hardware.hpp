// Which of its host's devices, processors and networks this process has.
#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

namespace yasmin::runtime {

/// Tells a device from the host's others, whatever name it is given by: a network interface, an RDMA adapter,
/// or the path of a device file. Empty if there is none, or if this process may not use it.
std::string device_identity(const std::string& name);

enum class Domain { numa, socket, l3 };

/// Tells the domain that holds all the caller's processors from the host's others. Empty if none does.
std::string domain_identity(Domain domain);

struct NetworkAddress {
    std::string interface, text; // as in "eth0" and "10.0.0.1"
    std::string address, subnet; // as bytes
};

/// Those that can lead to other hosts. `interfaces` is a comma list, or empty for all.
/// Throws if they cannot be listed.
std::vector<NetworkAddress> network_addresses(std::string_view interfaces);

/// In digits, without the port.
std::string address_text(const sockaddr& address);

} // namespace yasmin::runtime
