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

constexpr std::chrono::seconds kTimeout{5};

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
int answer_with(std::string identity, PortRange ports) {
    const int listener = listen_on(ports).release();
    set_nonblocking(listener, false);
    run_detached([listener, identity = std::move(identity)] {
        for (;;) {
            const Fd client(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
            if (client) write_all(client.get(), identity);
            if (!client && errno != ECONNABORTED) return;
        }
    });
    return port_of(listener);
}

struct ConnectTest {
    std::size_t target;
    std::string address;
    Fd socket; // empty once there is an outcome
    std::string outcome = "no answer";

    void end(std::string how) {
        outcome = std::move(how);
        socket.reset();
    }
};

ConnectTest start_test(std::size_t target, const std::string& address, int port) {
    ConnectTest test{target, address};
    const auto found = look_up(address, std::to_string(port)).first;
    if (!found) return test;
    test.socket = Fd(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!test.socket ||
        (::connect(test.socket.get(), found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS)) {
        test.end(std::strerror(errno));
    }
    return test;
}

} // namespace

ListenAddress start_listening(PortRange ports, std::vector<std::string>& interfaces) {
    ListenAddress target{.identity = "yasmin doctor " + random_hex(8)};
    target.port = answer_with(target.identity, ports);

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
        target.addresses.push_back(std::move(address));
    }
    return target;
}

std::vector<std::string> try_connecting(const std::vector<ListenAddress>& targets) {
    std::vector<ConnectTest> tests;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        for (const std::string& address : targets[i].addresses)
            tests.push_back(start_test(i, address, targets[i].port));
    }

    std::vector<bool> reached(targets.size());
    const auto deadline = std::chrono::steady_clock::now() + kTimeout;
    for (;;) {
        std::vector<pollfd> fds;
        fds.reserve(tests.size());
        for (const ConnectTest& test : tests)
            fds.push_back({reached[test.target] ? -1 : test.socket.get(), POLLIN});
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
        if (std::all_of(fds.begin(), fds.end(), [](const pollfd& fd) { return fd.fd < 0; })) break;
        if (::poll(fds.data(), fds.size(), std::max<int>(left.count(), 0)) <= 0) break;
        for (std::size_t i = 0; i < tests.size(); ++i) {
            if (!fds[i].revents) continue;
            char answer[64];
            const ssize_t count = ::read(fds[i].fd, answer, sizeof answer);
            const std::size_t target = tests[i].target;
            if (count > 0 && std::string_view(answer, count) == targets[target].identity)
                reached[target] = true;
            tests[i].end(count < 0 ? std::strerror(errno) : "something else answers");
        }
    }

    std::vector<std::string> errors(targets.size());
    for (const ConnectTest& test : tests) {
        std::string& error = errors[test.target];
        if (!reached[test.target])
            error += fmt::format("{}{}: {}", error.empty() ? "" : "; ", test.address, test.outcome);
    }
    return errors;
}

} // namespace yasmin::doctor
