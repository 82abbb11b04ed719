#include "launcher/tree/parent_link.hpp"

#include "base/log.hpp"
#include "launcher/tree/login_socket.hpp"

namespace yasmin::tree {

using namespace protocol;

ParentLink::ParentLink(EventLoop& loop, Parent parent, const Assign& assignment, Handlers handlers)
    : handlers_(std::move(handlers)), ticker_(loop, [this] { tick(); }) {
    channel_.emplace(
        loop, std::move(parent.streams.in), std::move(parent.streams.out),
        FrameChannel::Handlers{[this](std::string_view frame) { receive(frame); }, [this] { lose(); }});
    if (parent.remote) ticker_.every(assignment.charter.tick);
    if (!assignment.charter.verbose) return;
    log::set_sink([this, &loop, host = assignment.members.at(0).host](std::string_view line) {
        loop.post([this, note = Note{host, std::string(line), true}] { send(note); });
    });
}

void ParentLink::send(const Up& message) {
    if (channel_) channel_->send_with([&](std::string& out) { encode(message, out); });
}

void ParentLink::when_sent(const std::function<void()>& callback) {
    if (!channel_) return callback();
    channel_->when_sent(callback);
}

void ParentLink::receive(std::string_view frame) {
    const Down message = decode_down(frame);
    if (const auto* suspend = std::get_if<Suspend>(&message)) suspended_ = suspend->on;
    handlers_.received(message);
}

void ParentLink::tick() {
    if (suspended_) return;
    if (channel_->take_activity() || (pulse_.overdue() && login_peer_answers())) pulse_.heard();
    if (pulse_.tick()) return lose();
    send(Beat{});
}

void ParentLink::lose() {
    ticker_.stop();
    channel_.reset();
    handlers_.lost();
}

} // namespace yasmin::tree
