#pragma once

#include <functional>
#include <optional>

#include "base/event_loop.hpp"
#include "base/framing.hpp"
#include "launcher/connect/greeting.hpp"
#include "launcher/protocol/heartbeat.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::tree {

struct Parent {
    connect::ParentStreams streams; ///< Without `out`, `in` serves both ways.
    bool remote = true;             ///< It can vanish without closing them.
};

/// An agent's or a relay's connection to its parent. Keeps up the heartbeat and, for -v, carries the log.
class ParentConnection {
public:
    struct Handlers {
        std::function<void(const protocol::Down&)> received;
        /// The parent has hung up or vanished. Called once; what is sent afterwards is dropped.
        std::function<void()> lost;
    };

    ParentConnection(EventLoop& loop, Parent parent, const protocol::Assign& assignment, Handlers handlers);

    void send(const protocol::Up& message);

    /// Calls back, perhaps at once, when all is sent or never will be.
    void when_sent(const std::function<void()>& callback);

private:
    void receive(std::string_view frame);
    void tick();
    bool parent_is_only_stopped() const;
    void lose();

    Handlers handlers_;
    /// Its starter hides the network. It may stop yrun alone, and ends the job if yrun's host fails.
    const bool carried_by_manager_;
    std::optional<FrameChannel> channel_;
    protocol::HeartbeatMonitor heartbeat_;
    bool suspended_ = false;
    Timer ticker_;
};

} // namespace yasmin::tree
