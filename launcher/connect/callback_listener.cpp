#include "launcher/connect/callback_listener.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/sockets.hpp"
#include "base/tcp_listener.hpp"
#include "base/text.hpp"
#include "launcher/connect/callback.hpp"

namespace yasmin::connect {
namespace {

constexpr std::size_t kMaxUnauthenticated = 64;

/// These few bytes always fit into a new socket, and a failure shows as the stream's end.
void send_output(const Fd& socket, Handshake& handshake) {
    const std::string output = handshake.take_output();
    ::send(socket.get(), output.data(), output.size(), MSG_NOSIGNAL);
}

} // namespace

CallbackListener::CallbackListener(EventLoop& loop, std::string secret, std::size_t expected,
                                   OnConnected on_connected)
    : loop_(loop),
      secret_(std::move(secret)),
      max_clients_(expected + kMaxUnauthenticated),
      on_connected_(std::move(on_connected)),
      listener_(listen_on(parse_port_range(variable("YASMIN_PORTS")))),
      watch_(loop, listener_.get(), [this](bool, bool) { accept(); }),
      port_(port_of(listener_.get())) {}

void CallbackListener::accept() {
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && (errno == EMFILE || errno == ENFILE)) fail_errno("cannot accept an agent's call");
    if (!socket) return;
    if (clients_.size() == max_clients_) clients_.pop_front();
    const auto client =
        clients_.insert(clients_.end(), {std::move(socket), handshake_with_agent(secret_, port_)});
    send_output(client->socket, client->handshake);
    client->watch = FdWatch(loop_, client->socket.get(), [this, client](bool, bool) { read_proof(client); });
}

void CallbackListener::read_proof(std::list<Client>::iterator client) {
    std::string block(client->handshake.wanted() - client->input.size(), '\0');
    const ssize_t count = ::recv(client->socket.get(), block.data(), block.size(), 0);
    if (count < 0 && errno == EAGAIN) return;
    if (count > 0) client->input.append(block, 0, count);
    if (count > 0 && client->input.size() < client->handshake.wanted()) return;

    Handshake handshake = std::move(client->handshake);
    const bool authenticated = handshake.step(client->input);
    Fd stream = std::move(client->socket);
    clients_.erase(client);
    const std::vector<std::string_view> identity = split(handshake.peer_identity());
    if (!authenticated || identity.size() != 2) return;

    set_no_delay(stream.get());
    send_output(stream, handshake);
    const OnConnected on_connected = on_connected_;
    on_connected(std::string(identity[0]), std::string(identity[1]), std::move(stream));
}

} // namespace yasmin::connect
