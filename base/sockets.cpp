#include "base/sockets.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// Empty for an address that does not route.
std::string bytes_of_address(const sockaddr& address) {
    if (address.sa_family == AF_INET)
        return {reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in&>(address).sin_addr),
                sizeof(in_addr)};
    if (address.sa_family != AF_INET6) return {};
    const in6_addr& bytes = reinterpret_cast<const sockaddr_in6&>(address).sin6_addr;
    if (IN6_IS_ADDR_LINKLOCAL(&bytes)) return {};
    return {reinterpret_cast<const char*>(&bytes), sizeof bytes};
}

} // namespace

std::vector<NetworkAddress> network_addresses(std::string_view interfaces) {
    const std::vector<std::string_view> allowed = split(interfaces, ", ");
    const auto is_allowed = [&](std::string_view name) {
        return allowed.empty() || std::find(allowed.begin(), allowed.end(), name) != allowed.end();
    };
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "cannot list the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    std::vector<NetworkAddress> addresses;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        if (!entry->ifa_addr || !entry->ifa_netmask || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        const std::string_view label = entry->ifa_name, name = label.substr(0, label.find(':')); // "eth0:1"
        const std::string address = bytes_of_address(*entry->ifa_addr),
                          mask = bytes_of_address(*entry->ifa_netmask);
        if (address.empty() || mask.size() != address.size() || !(is_allowed(name) || is_allowed(label)))
            continue;
        std::string subnet = address;
        for (std::size_t byte = 0; byte < mask.size(); ++byte) subnet[byte] &= mask[byte];
        addresses.push_back({std::string(name), address_text(*entry->ifa_addr), address, subnet + mask});
    }
    return addresses;
}

std::string address_text(const sockaddr& address) {
    char text[NI_MAXHOST] = "";
    getnameinfo(&address, sizeof(sockaddr_in6), text, sizeof text, nullptr, 0, NI_NUMERICHOST);
    return text;
}

Addresses look_up(const std::string& host, const std::string& port, int family) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    Addresses addresses{.error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found)};
    addresses.first.reset(found);
    return addresses;
}

void set_no_delay(int socket) {
    const int on = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool peer_acknowledges(int socket) {
    tcp_info state{};
    socklen_t size = sizeof state;
    return ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &size) == 0 &&
           state.tcpi_state == TCP_ESTABLISHED && state.tcpi_unacked == 0 && state.tcpi_probes == 0;
}

void set_timeout(int socket, int direction, std::chrono::seconds limit) {
    const timeval time{.tv_sec = limit.count()};
    ::setsockopt(socket, SOL_SOCKET, direction, &time, sizeof time);
}

} // namespace yasmin
