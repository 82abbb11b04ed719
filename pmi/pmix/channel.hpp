#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/event_loop.hpp"
#include "base/framing.hpp"
#include "pmi/pmix/protocol.hpp"

namespace yasmin::pmi::pmix {

/// Either end of the socket between an agent and its pmix-server. Never blocks.
class Channel {
public:
    Channel(EventLoop& loop, Fd socket, std::function<void(Message&)> on_message,
            std::function<void()> on_end);

    void send(const Message& message);

    /// Sends the message that `make` builds around a request id, and calls `done` with the answer to it.
    void ask(const std::function<Message(int request_id)>& make, OnAnswer done);
    /// What answers the other side's request; empty for id 0.
    OnAnswer answerer(int request_id);

    /// Later messages are dropped.
    void close() { channel_.reset(); }

private:
    void take(std::string_view frame);

    std::optional<FrameChannel> channel_;
    std::function<void(Message&)> on_message_;
    int last_request_id_ = 0;
    std::map<int, OnAnswer> waiting_;
};

} // namespace yasmin::pmi::pmix
