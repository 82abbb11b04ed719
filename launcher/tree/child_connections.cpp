#include "launcher/tree/child_connections.hpp"

#include "base/framing.hpp"
#include "base/log.hpp"
#include "base/sockets.hpp"
#include "launcher/tree/local_connector.hpp"

namespace yasmin::tree {

using protocol::LaunchMethod;

struct ChildConnections::Child {
    std::unique_ptr<connect::Session> session;
    std::optional<FrameChannel> channel; // closes before the session goes
};

ChildConnections::ChildConnections(EventLoop& loop, connect::Settings settings,
                                   connect::Connector* persistent)
    : loop_(loop),
      settings_(std::move(settings)),
      persistent_(persistent),
      ticker_(loop, [this] { tick(); }) {}

void ChildConnections::serve(Branch& branch) {
    branch_ = &branch;
    ticker_.every(branch.tick_period());
}

ChildConnections::~ChildConnections() = default;

connect::Connector& ChildConnections::connector_for(LaunchMethod method) {
    if (method == LaunchMethod::kPersistent && persistent_) return *persistent_;
    auto& connector = method == LaunchMethod::kLocal ? local_ : login_;
    if (!connector) {
        connector = method == LaunchMethod::kLocal ? make_local_connector(loop_)
                                                   : connect::make_connector(loop_, settings_);
    }
    return *connector;
}

void ChildConnections::open(std::vector<Request> requests) {
    for (const LaunchMethod method :
         {LaunchMethod::kPersistent, LaunchMethod::kLocal, LaunchMethod::kLogin}) {
        std::vector<int> children;
        std::vector<connect::Destination> batch;
        for (Request& request : requests) {
            if (request.method != method) continue;
            log::info("{}: {}", request.destination.host,
                      method == LaunchMethod::kPersistent ? "using its booted agent" : "starting an agent");
            children_[request.child] = nullptr;
            children.push_back(request.child);
            batch.push_back(std::move(request.destination));
        }
        if (batch.empty()) continue;
        const auto connected = [this, children](std::size_t index, connect::Connection connection) {
            if (children_.contains(children[index])) attach(children[index], std::move(connection));
        };
        const auto failed = [this, children](std::size_t index, std::string reason) {
            if (children_.contains(children[index])) branch_->unreachable(children[index], std::move(reason));
        };
        connector_for(method).connect(std::move(batch), {connected, failed});
    }
}

void ChildConnections::attach(int child, connect::Connection connection) {
    const auto received = [this, child](std::string_view frame) {
        branch_->receive(child, protocol::decode_up(frame));
    };
    const auto closed = [this, child] {
        branch_->closed(child, connect::why_closed(children_.at(child)->session.get()));
    };
    auto& slot = children_[child] = std::make_unique<Child>();
    slot->session = std::move(connection.session);
    slot->channel.emplace(loop_, std::move(connection.stream), Fd(),
                          FrameChannel::Handlers{received, closed});
    branch_->connected(child);
}

void ChildConnections::send(int child, const protocol::Down& message) {
    children_.at(child)->channel->send_with([&](std::string& out) { protocol::encode(message, out); });
}

void ChildConnections::close(int child) { children_.erase(child); }

void ChildConnections::tick() {
    for (const auto& [child, connection] : children_) {
        if (!connection) continue;
        // Only an agent that called back has a TCP socket here. Its manager may have stopped it.
        FrameChannel& channel = *connection->channel;
        if (channel.take_activity() || peer_acknowledges(channel.input())) branch_->heard(child);
    }
    branch_->tick();
}

} // namespace yasmin::tree
