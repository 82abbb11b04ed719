#include "launcher/doctor/reachability.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"

namespace yasmin::doctor {
namespace {

constexpr std::chrono::seconds kPatience{5};

/// Empty for an address that no other host could use.
std::string numeric_address(const ifaddrs& entry) {
    const sockaddr* address = entry.ifa_addr;
    if (!address || !(entry.ifa_flags & IFF_UP) || (entry.ifa_flags & IFF_LOOPBACK)) return {};
    char text[NI_MAXHOST];
    if (::getnameinfo(address, sizeof(sockaddr_in6), text, sizeof text, nullptr, 0, NI_NUMERICHOST) != 0)
        return {};
    return contains(text, "%") ? "" : text;
}

/// Returns the port.
int answer_with(std::string token, PortRange ports) {
    const int listener = listen_on(ports).release();
    set_nonblocking(listener, false);
    run_detached([listener, token = std::move(token)] {
        for (;;) {
            const Fd caller(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
            if (caller) write_all(caller.get(), token);
            if (!caller && errno != ECONNABORTED) return;
        }
    });
    return port_of(listener);
}

struct Call {
    std::size_t endpoint;
    std::string address;
    Fd socket; // empty once there is an outcome
    std::string outcome = "no answer";

    void end(std::string how) {
        outcome = std::move(how);
        socket.reset();
    }
};

Call place_call(std::size_t endpoint, const std::string& address, int port) {
    Call call{endpoint, address};
    const auto found = look_up(address, std::to_string(port)).first;
    if (!found) return call;
    call.socket = Fd(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!call.socket ||
        (::connect(call.socket.get(), found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS)) {
        call.end(std::strerror(errno));
    }
    return call;
}

} // namespace

Endpoint open_endpoint(PortRange ports, std::vector<std::string>& interfaces) {
    Endpoint endpoint{.token = "yasmin doctor " + random_hex(8)};
    endpoint.port = answer_with(endpoint.token, ports);

    ifaddrs* first = nullptr;
    checked(::getifaddrs(&first), "cannot list the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owned(first, ::freeifaddrs);
    const std::vector<std::string> chosen = interfaces;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        std::string address = numeric_address(*entry);
        if (address.empty() ||
            (!chosen.empty() && !std::count(chosen.begin(), chosen.end(), entry->ifa_name)))
            continue;
        std::erase(interfaces, entry->ifa_name);
        endpoint.addresses.push_back(std::move(address));
    }
    return endpoint;
}

std::vector<std::string> try_endpoints(const std::vector<Endpoint>& endpoints) {
    std::vector<Call> calls;
    for (std::size_t i = 0; i < endpoints.size(); ++i) {
        for (const std::string& address : endpoints[i].addresses)
            calls.push_back(place_call(i, address, endpoints[i].port));
    }

    std::vector<bool> reached(endpoints.size());
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    for (;;) {
        std::vector<pollfd> fds;
        fds.reserve(calls.size());
        for (const Call& call : calls)
            fds.push_back({reached[call.endpoint] ? -1 : call.socket.get(), POLLIN});
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
        if (std::all_of(fds.begin(), fds.end(), [](const pollfd& fd) { return fd.fd < 0; })) break;
        if (::poll(fds.data(), fds.size(), std::max<int>(left.count(), 0)) <= 0) break;
        for (std::size_t i = 0; i < calls.size(); ++i) {
            if (!fds[i].revents) continue;
            char answer[64];
            const ssize_t count = ::read(fds[i].fd, answer, sizeof answer);
            const std::size_t endpoint = calls[i].endpoint;
            if (count > 0 && std::string_view(answer, count) == endpoints[endpoint].token)
                reached[endpoint] = true;
            calls[i].end(count < 0 ? std::strerror(errno) : "something else answers");
        }
    }

    std::vector<std::string> faults(endpoints.size());
    for (const Call& call : calls) {
        std::string& fault = faults[call.endpoint];
        if (!reached[call.endpoint])
            fault += fmt::format("{}{}: {}", fault.empty() ? "" : "; ", call.address, call.outcome);
    }
    return faults;
}

} // namespace yasmin::doctor
