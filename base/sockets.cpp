#include "base/sockets.hpp"

#include <netinet/tcp.h>

namespace yasmin {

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
