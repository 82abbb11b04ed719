#include "pmi/pmix/channel.hpp"

#include "base/wire.hpp"

namespace yasmin::pmi::pmix {

Channel::Channel(EventLoop& loop, Fd socket, std::function<void(Message&)> on_message,
                 std::function<void()> on_end)
    : on_message_(std::move(on_message)) {
    channel_.emplace(
        loop, std::move(socket), Fd(),
        FrameChannel::Handlers{[this](std::string_view frame) { take(frame); }, std::move(on_end)});
}

void Channel::send(const Message& message) {
    if (channel_) channel_->send(wire::encode(message));
}

void Channel::ask(const std::function<Message(int request_id)>& make, OnAnswer done) {
    const int request_id = done ? ++last_request_id_ : 0;
    if (done) waiting_.emplace(request_id, std::move(done));
    send(make(request_id));
}

OnAnswer Channel::answerer(int request_id) {
    if (request_id == 0) return {};
    return [this, request_id](const Answer& answer) { send(Answered{request_id, answer}); };
}

void Channel::take(std::string_view frame) {
    auto message = wire::decode<Message>(frame);
    const auto* answered = std::get_if<Answered>(&message);
    if (!answered) return on_message_(message);
    if (const auto waiter = waiting_.extract(answered->request_id)) waiter.mapped()(answered->answer);
}

} // namespace yasmin::pmi::pmix
