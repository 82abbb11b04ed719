#include "pmi/pmix/link.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "base/wire.hpp"

namespace yasmin::pmi::pmix {

Link::Link(EventLoop& loop, Fd socket, std::function<void(Message&)> on_message, std::function<void()> on_end)
    : socket_(std::move(socket)),
      watch_(loop, socket_.get(),
             [this](bool readable, bool writable) {
                 if (writable) flush();
                 if (readable) read();
             }),
      on_message_(std::move(on_message)),
      on_end_(std::move(on_end)) {}

void Link::send(const Message& message) {
    const std::string body = wire::encode(message);
    const std::size_t size = body.size();
    output_.append(reinterpret_cast<const char*>(&size), sizeof size).append(body);
    flush();
}

void Link::ask(const std::function<Message(int ticket)>& make, OnAnswer done) {
    const int ticket = done ? ++last_ticket_ : 0;
    if (done) waiting_.emplace(ticket, std::move(done));
    send(make(ticket));
}

OnAnswer Link::answerer(int ticket) {
    if (ticket == 0) return {};
    return [this, ticket](const Answer& answer) { send(Answered{ticket, answer}); };
}

void Link::close() {
    watch_ = {};
    socket_.reset();
}

void Link::flush() {
    if (!watch_) return;
    const ssize_t sent = ::send(socket_.get(), output_.data(), output_.size(), MSG_NOSIGNAL);
    if (sent > 0) output_.erase(0, sent);
    watch_.want(true, !output_.empty());
}

void Link::read() {
    char buffer[1 << 16];
    const ssize_t received = ::recv(socket_.get(), buffer, sizeof buffer, 0);
    if (received < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (received <= 0) {
        watch_ = {};
        return on_end_();
    }
    input_.append(buffer, received);
    for (std::size_t size = 0; input_.size() >= sizeof size;) {
        std::memcpy(&size, input_.data(), sizeof size);
        if (input_.size() - sizeof size < size) break;
        auto message = wire::decode<Message>(std::string_view(input_).substr(sizeof size, size));
        input_.erase(0, sizeof size + size);
        if (const auto* answered = std::get_if<Answered>(&message)) {
            if (const auto waiter = waiting_.extract(answered->ticket)) waiter.mapped()(answered->answer);
        } else {
            on_message_(message);
        }
    }
}

} // namespace yasmin::pmi::pmix
