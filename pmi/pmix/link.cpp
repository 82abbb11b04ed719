#include "pmi/pmix/link.hpp"

#include "base/wire.hpp"

namespace yasmin::pmi::pmix {

Link::Link(EventLoop& loop, Fd socket, std::function<void(Message&)> on_message, std::function<void()> on_end)
    : on_message_(std::move(on_message)) {
    channel_.emplace(
        loop, std::move(socket), Fd(),
        FrameChannel::Handlers{[this](std::string_view frame) { take(frame); }, std::move(on_end)});
}

void Link::send(const Message& message) {
    if (channel_) channel_->send(wire::encode(message));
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

void Link::take(std::string_view frame) {
    auto message = wire::decode<Message>(frame);
    const auto* answered = std::get_if<Answered>(&message);
    if (!answered) return on_message_(message);
    if (const auto waiter = waiting_.extract(answered->ticket)) waiter.mapped()(answered->answer);
}

} // namespace yasmin::pmi::pmix
