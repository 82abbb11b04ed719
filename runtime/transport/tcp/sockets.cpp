#include "runtime/transport/tcp/sockets.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "runtime/settings/settings.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime::tcp {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> words;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream >> std::ws, word, separator);) words.push_back(word);
    return words;
}

bool contains(const std::vector<std::string>& words, const std::string& word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

void set_option(int socket, int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
}

/// The other host's kernel answers the probes, so a stopped process is not taken for a dead link.
/// Half of the time limit goes to noticing the silence, and half to dialling again.
void tune(int socket) {
    const Duration silence = std::max<Duration>(settings().link_timeout / 2, 1s);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, std::max<int>(silence / 2s, 1));
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, silence / 1ms);
}

bool reaches_other_hosts(const ifaddrs& entry) {
    if (!entry.ifa_addr || !(entry.ifa_flags & IFF_UP) || (entry.ifa_flags & IFF_LOOPBACK)) return false;
    if (entry.ifa_addr->sa_family == AF_INET) return true;
    return entry.ifa_addr->sa_family == AF_INET6 &&
           !IN6_IS_ADDR_LINKLOCAL(&reinterpret_cast<const sockaddr_in6*>(entry.ifa_addr)->sin6_addr);
}

} // namespace

std::string list_host_addresses(const std::string& interfaces) {
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "cannot list the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    const std::vector<std::string> allowed = split(interfaces, ',');
    std::string addresses;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        if (!reaches_other_hosts(*entry) || (!allowed.empty() && !contains(allowed, entry->ifa_name)))
            continue;
        char text[NI_MAXHOST];
        if (getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), text, sizeof text, nullptr, 0,
                        NI_NUMERICHOST) == 0) {
            addresses.append(text).push_back(' ');
        }
    }
    if (addresses.empty() && allowed.empty()) fail("no network interface leads to other hosts");
    if (addresses.empty()) fail("YASMIN_INTERFACES: none of \"{}\" is up and has an address", interfaces);
    return addresses;
}

std::vector<std::string> paths_between(const std::string& own_addresses, const std::string& their_addresses) {
    // An address that both have, as container bridges do, would lead back here.
    const std::vector<std::string> own = split(own_addresses, ' ');
    std::vector<std::string> paths = split(their_addresses, ' ');
    std::erase_if(paths, [&](const std::string& address) { return contains(own, address); });
    return paths;
}

Fd listen_on_any_port() {
    // Listening without a bind takes any port on every address; an IPv6 socket takes IPv4 callers too.
    Fd listener(socket(AF_INET6, SOCK_STREAM | kSocketFlags, 0));
    if (listener) set_option(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (!listener)
        listener.reset(checked(socket(AF_INET, SOCK_STREAM | kSocketFlags, 0), "cannot create a socket"));
    checked(listen(listener.get(), SOMAXCONN), "cannot listen on a TCP port");
    return listener;
}

std::uint16_t port_of(int socket) {
    sockaddr_in6 address{}; // the port of an IPv4 address lies at the same offset
    socklen_t size = sizeof address;
    checked(getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    return ntohs(address.sin6_port);
}

Fd accept_caller(int listener) {
    Fd caller(accept4(listener, nullptr, nullptr, kSocketFlags));
    if (!caller && (errno == EMFILE || errno == ENFILE)) fail_errno("cannot accept a connection");
    if (caller) tune(caller.get());
    return caller;
}

Fd dial(const std::string& address, const std::string& port) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(address.c_str(), port.c_str(), &hints, &found) != 0)
        fail("\"{}\" is not an address", address);
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
    Fd line(socket(found->ai_family, SOCK_STREAM | kSocketFlags, 0));
    if (!line) return {};
    tune(line.get());
    if (connect(line.get(), found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS) return {};
    return line;
}

} // namespace yasmin::runtime::tcp
