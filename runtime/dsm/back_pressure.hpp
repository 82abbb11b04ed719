#pragma once

#include <deque>

#include "runtime/dsm/outbox.hpp"

namespace yasmin::runtime {

/// Leaves a node's messages unserved while much that was sent to it has not been taken, so that a slow or
/// stalled node cannot make answers pile up. To the protocols this is only a delay on the way.
class BackPressure {
public:
    static constexpr std::size_t kMostBacklog = 8 << 20;

    using Serve = FunctionRef<void(Node from, const Message& message, Bytes payload)>;

    BackPressure(const Platform& platform, const Topology& topology)
        : platform_(platform), topology_(topology) {}

    /// False if the message is kept for `resume`.
    bool admits(Node from, const Message& message, Bytes payload) {
        const Node node = answered_by(from, message);
        if (has_room(node) && !kept_.contains(node)) return true;
        kept_[node].push_back({from, message, copy_of(payload)});
        return false;
    }

    bool keeps_any() const { return !kept_.empty(); }

    /// Serves the kept messages of the nodes that have room again, in order.
    void resume(Serve serve) {
        for (auto next = kept_.begin(); next != kept_.end();) {
            auto& [node, messages] = *next;
            for (; !messages.empty() && has_room(node); messages.pop_front())
                serve(messages.front().from, messages.front().message, messages.front().payload);
            next = messages.empty() ? kept_.erase(next) : std::next(next);
        }
    }

private:
    struct Kept {
        Node from;
        Message message;
        std::vector<std::byte> payload;
    };

    /// A forwarded read may come at any later time. A forwarded write keeps its order, and frees what it
    /// sends.
    Node answered_by(Node from, const Message& message) const {
        msg::dispatch<msg::ForwardedRequest>(message, [&](const auto& request) {
            if (request.access == Access::read && request.requester < topology_.hosts &&
                request.requester != topology_.self)
                from = topology_.server_of(request.requester);
        });
        return from;
    }
    bool has_room(Node node) const { return platform_.backlog(node) <= kMostBacklog; }

    const Platform& platform_;
    const Topology& topology_;
    std::map<Node, std::deque<Kept>> kept_;
};

} // namespace yasmin::runtime
