#include "launcher/connect/ssh/tcp_connect.hpp"

#include <memory>
#include <system_error>

#include "base/sockets.hpp"
#include "base/thread.hpp"
#include "launcher/connect/remote_shell.hpp"

namespace yasmin::connect {
namespace {

struct Lookup {
    Addresses addresses;
    std::mutex mutex;
    Pipe running = make_pipe();
};

/// getaddrinfo cannot be interrupted, so it gets a thread that can be left behind.
Addresses addresses_of(const Login& login, const Cancellation& cancellation) {
    const auto lookup = std::make_shared<Lookup>();
    run_detached([lookup, name = login.host_name, port = login.port, family = login.address_family] {
        const std::scoped_lock lock(lookup->mutex);
        lookup->addresses = look_up(name, std::to_string(port), family);
        lookup->running.write.reset();
    });
    cancellation.wait(lookup->running.read.get(), POLLIN, kNever);

    const std::scoped_lock lock(lookup->mutex);
    const int error = lookup->addresses.error;
    if (error == 0) return std::move(lookup->addresses);
    const std::string reason =
        fmt::format("cannot look up the name {}: {}", login.host_name, ::gai_strerror(error));
    if (error == EAI_AGAIN) throw Error(reason);
    throw NeedsSystemSsh(reason);
}

/// Returns 0 or an errno.
int connect_to(int socket, const addrinfo& address, Deadline deadline, const Cancellation& cancellation) {
    if (::connect(socket, address.ai_addr, address.ai_addrlen) == 0) return 0;
    if (errno != EINPROGRESS) return errno;
    try {
        if (!cancellation.wait(socket, POLLOUT, deadline)) return ETIMEDOUT;
    } catch (const Cancelled&) {
        pollfd made{socket, POLLOUT};
        if (::poll(&made, 1, 0) != 1) throw; // otherwise sshd has it, and the login must be finished
    }
    int error = 0;
    socklen_t size = sizeof error;
    ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
    return error;
}

} // namespace

Fd tcp_connect(const Login& login, const Cancellation& cancellation) {
    const Addresses addresses = addresses_of(login, cancellation);
    int error = 0;
    for (const addrinfo* address = addresses.first.get(); address; address = address->ai_next) {
        cancellation.sleep({});
        Fd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
        error = socket
                    ? connect_to(socket.get(), *address, Clock::now() + login.connect_timeout, cancellation)
                    : errno;
        if (error != 0) continue;
        set_no_delay(socket.get());
        const int on = 1;
        ::setsockopt(socket.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
        return socket;
    }
    const std::string reason = fmt::format("connect to host {} port {}: {}", login.host_name, login.port,
                                           std::generic_category().message(error));
    if (error == ECONNRESET) throw ConnectionDropped(reason);
    if (error == ETIMEDOUT || error == EHOSTUNREACH) throw Error(reason);
    throw NeedsSystemSsh(reason);
}

} // namespace yasmin::connect
