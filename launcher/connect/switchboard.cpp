#include "launcher/connect/switchboard.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/sockets.hpp"
#include "base/tcp_listener.hpp"
#include "base/text.hpp"
#include "launcher/connect/call_back.hpp"

namespace yasmin::connect {
namespace {

constexpr std::size_t kMostStrangers = 64, kLongestLine = 512;

} // namespace

Switchboard::Switchboard(EventLoop& loop, std::string secret, std::size_t expected, Answered answered)
    : loop_(loop),
      secret_(std::move(secret)),
      most_callers_(expected + kMostStrangers),
      answered_(std::move(answered)),
      listener_(listen_on(parse_port_range(variable("YASMIN_PORTS")))),
      watch_(loop, listener_.get(), [this](bool, bool) { accept(); }),
      port_(port_of(listener_.get())) {}

void Switchboard::accept() {
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && (errno == EMFILE || errno == ENFILE)) fail_errno("cannot accept an agent's call");
    if (!socket) return;
    if (callers_.size() == most_callers_) callers_.pop_front();
    const auto caller = callers_.insert(callers_.end(), {std::move(socket), random_token()});
    ::send(caller->socket.get(), caller->nonce.data(), kTokenSize, MSG_NOSIGNAL);
    caller->watch = FdWatch(loop_, caller->socket.get(), [this, caller](bool, bool) { hear(caller); });
}

void Switchboard::hear(std::list<Caller>::iterator caller) {
    char block[kLongestLine];
    const ssize_t count = ::recv(caller->socket.get(), block, sizeof block, 0);
    if (count < 0 && errno == EAGAIN) return;
    if (count > 0) caller->line.append(block, count);
    if (count > 0 && !caller->line.ends_with('\n') && caller->line.size() < kLongestLine) return;

    const std::string line = std::move(caller->line);
    const std::string nonce = std::move(caller->nonce);
    Fd stream = std::move(caller->socket);
    callers_.erase(caller);
    const std::vector<std::string_view> words = split(line);
    if (!line.ends_with('\n') || words.size() != 4) return;
    const Call call{std::to_string(port_), nonce, std::string(words[1]), std::string(words[2])};
    if (secret_.empty() || !same_proof(words[0], call.agents_proof(secret_))) return;

    send_promptly(stream.get());
    const std::string answer = call.parents_proof(secret_);
    ::send(stream.get(), answer.data(), answer.size(), MSG_NOSIGNAL); // a failure shows as the stream's end
    const Answered answered = answered_;
    answered(call.name, std::string(words[3]), std::move(stream));
}

} // namespace yasmin::connect
