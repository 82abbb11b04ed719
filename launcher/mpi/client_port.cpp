#include "launcher/mpi/client_port.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/log.hpp"

namespace yasmin::mpi {

ClientPort::ClientPort(EventLoop& loop, Callbacks callbacks)
    : loop_(loop), callbacks_(std::move(callbacks)), listener_(listen_on_loopback()) {
    if (listener_.socket) watch_ = FdWatch(loop, listener_.socket.get(), [this](bool, bool) { accept(); });
}

void ClientPort::close() {
    watch_ = {};
    clients_.clear();
}

void ClientPort::accept() try {
    Fd socket(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && (errno == EMFILE || errno == ENFILE)) fail_errno("cannot accept a client");
    if (!socket) return;
    // A rank behind sudo is root, which could take its place anyway.
    if (const std::optional<uid_t> owner = owner_of_peer(socket.get()); owner != ::geteuid() && owner != 0U)
        return log::info("dropped another user's PMI or PMIx connection");
    const auto client = clients_.insert(clients_.end(), {std::move(socket)});
    client->watch = FdWatch(loop_, client->socket.get(), [this, client](bool, bool) { read_from(client); });
} catch (const Error& error) {
    close();
    callbacks_.failed(error.what());
}

void ClientPort::read_from(Clients::iterator client) {
    if (!client->greeting) {
        char first = 0;
        if (::recv(client->socket.get(), &first, 1, MSG_PEEK) != 1) return void(remove(client));
        // PMI starts with "cmd=", and PMIx with the number -1.
        if (first != 'c') return callbacks_.pmix_client(remove(client));
        client->greeting.emplace();
    }
    if (!greet(*client)) return void(remove(client));
    if (!client->greeting->id()) return;
    const pmi::PortGreeting greeting = std::move(*client->greeting);
    callbacks_.pmi_client(remove(client), greeting);
}

bool ClientPort::greet(Client& client) try {
    char buffer[1024];
    const ssize_t size = ::recv(client.socket.get(), buffer, sizeof buffer, 0);
    if (size <= 0) return false;
    const std::string reply = client.greeting->receive({buffer, static_cast<std::size_t>(size)});
    return ::send(client.socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL) == std::ssize(reply);
} catch (const Error& error) {
    log::info("dropped a PMI connection: {}", error.what());
    return false;
}

Fd ClientPort::remove(Clients::iterator client) {
    Fd socket = std::move(client->socket);
    clients_.erase(client);
    return socket;
}

} // namespace yasmin::mpi
