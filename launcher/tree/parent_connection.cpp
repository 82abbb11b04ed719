#include "launcher/tree/parent_connection.hpp"

#include "base/log.hpp"
#include "base/sockets.hpp"
#include "launcher/tree/login_socket.hpp"
#include "plugins/manager.hpp"

namespace yasmin::tree {

using namespace protocol;

namespace {

bool carries_streams(const Manager* manager) {
    return manager && !manager->step_starter && !manager->job_secret;
}

} // namespace

ParentConnection::ParentConnection(EventLoop& loop, Parent parent, const Assign& assignment,
                                   Handlers handlers)
    : handlers_(std::move(handlers)),
      carried_by_manager_(carries_streams(find_manager(assignment.config.connect.via))),
      ticker_(loop, [this] { tick(); }) {
    channel_.emplace(
        loop, std::move(parent.streams.in), std::move(parent.streams.out),
        FrameChannel::Handlers{[this](std::string_view frame) { receive(frame); }, [this] { lose(); }});
    if (parent.remote) ticker_.every(assignment.config.tick);
    if (!assignment.config.verbose) return;
    log::set_sink([this, &loop, host = assignment.members.at(0).host](std::string_view line) {
        loop.post([this, note = Note{host, std::string(line), true}] { send(note); });
    });
}

void ParentConnection::send(const Up& message) {
    if (channel_) channel_->send_with([&](std::string& out) { encode(message, out); });
}

void ParentConnection::when_sent(const std::function<void()>& callback) {
    if (!channel_) return callback();
    channel_->when_sent(callback);
}

void ParentConnection::receive(std::string_view frame) {
    const Down message = decode_down(frame);
    if (const auto* suspend = std::get_if<Suspend>(&message)) suspended_ = suspend->on;
    handlers_.received(message);
}

void ParentConnection::tick() {
    if (suspended_) return;
    if (channel_->take_activity() || (heartbeat_.overdue() && parent_is_only_stopped())) heartbeat_.heard();
    if (heartbeat_.tick()) return lose();
    send(Heartbeat{});
}

bool ParentConnection::parent_is_only_stopped() const {
    return carried_by_manager_ || peer_acknowledges(channel_->input()) || login_peer_answers();
}

void ParentConnection::lose() {
    ticker_.stop();
    channel_.reset();
    handlers_.lost();
}

} // namespace yasmin::tree
