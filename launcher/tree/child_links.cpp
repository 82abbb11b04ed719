#include "launcher/tree/child_links.hpp"

#include "base/framing.hpp"
#include "base/log.hpp"
#include "launcher/tree/local_connector.hpp"

namespace yasmin::tree {

using protocol::Route;

struct ChildLinks::Link {
    std::unique_ptr<connect::Carrier> carrier;
    std::optional<FrameChannel> channel; // closes before the carrier goes
};

ChildLinks::ChildLinks(EventLoop& loop, connect::Settings settings, connect::Connector* warm)
    : loop_(loop), settings_(std::move(settings)), warm_(warm), ticker_(loop, [this] { tick(); }) {}

void ChildLinks::serve(Branch& branch) {
    branch_ = &branch;
    ticker_.every(branch.tick_period());
}

ChildLinks::~ChildLinks() = default;

connect::Connector& ChildLinks::connector_for(Route route) {
    if (route == Route::kWarm && warm_) return *warm_;
    auto& connector = route == Route::kLocal ? local_ : login_;
    if (!connector) {
        connector =
            route == Route::kLocal ? make_local_connector(loop_) : connect::make_connector(loop_, settings_);
    }
    return *connector;
}

void ChildLinks::open(std::vector<Request> requests) {
    for (const Route route : {Route::kWarm, Route::kLocal, Route::kLogin}) {
        std::vector<int> children;
        std::vector<connect::Destination> batch;
        for (Request& request : requests) {
            if (request.route != route) continue;
            log::info("{}: {}", request.destination.host,
                      route == Route::kWarm ? "using its booted agent" : "starting an agent");
            links_[request.child] = nullptr;
            children.push_back(request.child);
            batch.push_back(std::move(request.destination));
        }
        if (batch.empty()) continue;
        const auto connected = [this, children](std::size_t index, connect::Link link) {
            if (links_.contains(children[index])) attach(children[index], std::move(link));
        };
        const auto failed = [this, children](std::size_t index, std::string reason) {
            if (links_.contains(children[index])) branch_->unreachable(children[index], std::move(reason));
        };
        connector_for(route).connect(std::move(batch), {connected, failed});
    }
}

void ChildLinks::attach(int child, connect::Link link) {
    const auto received = [this, child](std::string_view frame) {
        branch_->receive(child, protocol::decode_up(frame));
    };
    const auto closed = [this, child] {
        branch_->closed(child, connect::why_closed(links_.at(child)->carrier.get()));
    };
    auto& slot = links_[child] = std::make_unique<Link>();
    slot->carrier = std::move(link.carrier);
    slot->channel.emplace(loop_, std::move(link.stream), Fd(), FrameChannel::Handlers{received, closed});
    branch_->connected(child);
}

void ChildLinks::send(int child, const protocol::Down& message) {
    links_.at(child)->channel->send_with([&](std::string& out) { protocol::encode(message, out); });
}

void ChildLinks::close(int child) { links_.erase(child); }

void ChildLinks::tick() {
    for (const auto& [child, link] : links_) {
        if (link && link->channel->take_activity()) branch_->heard(child);
    }
    branch_->tick();
}

} // namespace yasmin::tree
