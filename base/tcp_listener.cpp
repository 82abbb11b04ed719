#include "base/tcp_listener.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// Empty, with errno set, if the port cannot be had. An IPv6 socket takes IPv4 callers too.
Fd listen_on_port(std::uint16_t port) {
    constexpr int kType = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    const int off = 0, on = 1;
    sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)}; // reads as any IPv4 address too
    Fd listener(socket(AF_INET6, kType, 0));
    if (listener) {
        setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    } else {
        address.sin6_family = AF_INET;
        listener.reset(checked(socket(AF_INET, kType, 0), "cannot create a socket"));
    }
    // The last job's sockets may linger on it.
    if (port != 0) setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    const bool bound = bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
    return bound && listen(listener.get(), SOMAXCONN) == 0 ? std::move(listener) : Fd();
}

} // namespace

PortRange parse_port_range(std::string_view text) {
    if (text.empty()) return {};
    const std::optional<CountRange> ports = to_range(text, "-:");
    if (!ports || ports->first < 1 || ports->last > UINT16_MAX)
        fail("YASMIN_PORTS: {} is not a range of ports such as 50000-50199", in_quotes(text));
    return {ports->first, ports->last};
}

Fd listen_on(PortRange ports) {
    const int count = ports.last - ports.first + 1, start = getpid() % count; // ranks start at once
    for (int tried = 0; tried < count; ++tried) {
        if (Fd listener = listen_on_port(ports.first + (start + tried) % count)) return listener;
    }
    if (ports.first == 0 || errno != EADDRINUSE) fail_errno("cannot listen on a TCP port");
    fail("YASMIN_PORTS: no port from {} to {} is free; a host needs one for each of its ranks, and one more",
         ports.first, ports.last);
}

std::uint16_t port_of(int socket) {
    sockaddr_in6 address{}; // the port lies at the same place for IPv4
    socklen_t size = sizeof address;
    checked(getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    return ntohs(address.sin6_port);
}

} // namespace yasmin
