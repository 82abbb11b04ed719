#include "runtime/transport/tcp/sockets.hpp"

#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/sockets.hpp"
#include "base/standard_streams.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr std::uint8_t kEstablished = 1; // the header that names the states clashes with <linux/tcp.h>

void set_option(int socket, int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
}

/// The other host's kernel answers the probes, so a stopped process is not taken for a dead link.
void tune(int socket, Duration idle) {
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, std::clamp<std::int64_t>(idle / 1s, 1, INT16_MAX));
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT,
               std::min<std::int64_t>(socket_timeout() / 1ms, INT32_MAX));
}

/// Raises the soft limit once half of it is used, so that links never take the descriptors that the program
/// counts on. Throws if there are none left.
Fd new_socket(FunctionRef<int()> open) {
    for (bool last_try = false;; last_try = true) {
        Fd socket = open_descriptor(open);
        if (!socket && errno != EMFILE && errno != ENFILE) return {};
        if (!socket && last_try) fail_errno("cannot open a connection to another rank (see ulimit -n)");
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        if (limit.rlim_cur < limit.rlim_max && (!socket || rlim_t(socket.get()) >= limit.rlim_cur / 2)) {
            limit.rlim_cur = std::min(2 * limit.rlim_cur, limit.rlim_max);
            setrlimit(RLIMIT_NOFILE, &limit);
        }
        if (socket) return socket;
    }
}

sockaddr_in6 name_of(int socket) {
    sockaddr_in6 address{};
    socklen_t size = sizeof address;
    checked(getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    return address;
}

} // namespace

std::string own_address_of(int socket) {
    const sockaddr_in6 address = name_of(socket);
    return address_text(reinterpret_cast<const sockaddr&>(address));
}

Fd accept_connection(int listener, Duration idle) {
    Fd accepted = new_socket([&] { return accept4(listener, nullptr, nullptr, kSocketFlags); });
    if (accepted) tune(accepted.get(), idle);
    return accepted;
}

Fd start_connect(const std::string& address, const std::string& port, Duration idle) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(address.c_str(), port.c_str(), &hints, &found) != 0)
        fail("\"{}\" is not an address", address);
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
    Fd connection = new_socket([&] { return socket(found->ai_family, SOCK_STREAM | kSocketFlags, 0); });
    if (!connection) return {};
    tune(connection.get(), idle);
    if (connect(connection.get(), found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS) return {};
    return connection;
}

Duration socket_timeout() { return std::max<Duration>(settings().link_timeout / 2, 1s); }

TcpState tcp_state_of(int socket) {
    tcp_info info{};
    socklen_t size = sizeof info;
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
    return {.connected = info.tcpi_state == kEstablished,
            .outstanding = info.tcpi_unacked > 0 || info.tcpi_notsent_bytes > 0,
            .acknowledged = info.tcpi_bytes_acked,
            .unanswered = std::max(info.tcpi_retransmits, info.tcpi_probes),
            .since_last_ack = info.tcpi_last_ack_recv * 1ms,
            .round_trip = std::min<Duration>(info.tcpi_min_rtt * 1us, 250ms)}; // all ones before a sample
}

} // namespace yasmin::runtime::transport::tcp
