// Small things that users of sockets need.
#pragma once

#include <netdb.h>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

/// A host's addresses for TCP, chained through `ai_next`.
struct Addresses {
    std::unique_ptr<addrinfo, void (*)(addrinfo*)> first{nullptr, ::freeaddrinfo};
    int error = 0; ///< Why there are none, for gai_strerror.
};

/// Blocks for as long as the name server takes. `port` is a number.
Addresses look_up(const std::string& host, const std::string& port, int family = AF_UNSPEC);

struct NetworkAddress {
    std::string interface, text; // as in "eth0" and "10.0.0.1"
    std::string address, subnet; // as bytes

    void fields(auto& visit) { visit(interface, text, address, subnet); }
};

/// Those that can lead to other hosts. `interfaces` is a comma list, or empty for all.
/// Throws if they cannot be listed.
std::vector<NetworkAddress> network_addresses(std::string_view interfaces);

/// In digits, without the port.
std::string address_text(const sockaddr& address);

/// Makes small messages leave a TCP socket at once.
void set_no_delay(int socket);

/// Whether this is a TCP socket whose peer's kernel has taken all that was sent, or has answered that it has
/// no room. The kernel of a stopped process does that, and a host that is down does not.
bool peer_acknowledges(int socket);

/// Bounds each blocking call in one direction, SO_SNDTIMEO or SO_RCVTIMEO. Zero lifts the bound.
void set_timeout(int socket, int direction, std::chrono::seconds limit);

} // namespace yasmin
