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

constexpr std::size_t kMaxUnauthenticated = 64, kMaxLineLength = 512;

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
    const auto client = clients_.insert(clients_.end(), {std::move(socket), random_token()});
    ::send(client->socket.get(), client->nonce.data(), kTokenSize, MSG_NOSIGNAL);
    client->watch = FdWatch(loop_, client->socket.get(), [this, client](bool, bool) { read_proof(client); });
}

void CallbackListener::read_proof(std::list<Client>::iterator client) {
    char block[kMaxLineLength];
    const ssize_t count = ::recv(client->socket.get(), block, sizeof block, 0);
    if (count < 0 && errno == EAGAIN) return;
    if (count > 0) client->line.append(block, count);
    if (count > 0 && !client->line.ends_with('\n') && client->line.size() < kMaxLineLength) return;

    const std::string line = std::move(client->line);
    const std::string nonce = std::move(client->nonce);
    Fd stream = std::move(client->socket);
    clients_.erase(client);
    const std::vector<std::string_view> words = split(line);
    if (!line.ends_with('\n') || words.size() != 4) return;
    const Call call{std::to_string(port_), nonce, std::string(words[1]), std::string(words[2])};
    if (secret_.empty() || !same_proof(words[0], call.agents_proof(secret_))) return;

    send_promptly(stream.get());
    const std::string answer = call.parents_proof(secret_);
    ::send(stream.get(), answer.data(), answer.size(), MSG_NOSIGNAL); // a failure shows as the stream's end
    const OnConnected on_connected = on_connected_;
    on_connected(call.name, std::string(words[3]), std::move(stream));
}

} // namespace yasmin::connect
