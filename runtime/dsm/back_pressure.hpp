#pragma once

#include <deque>

#include "runtime/dsm/platform.hpp"

namespace yasmin::runtime {

/// Leaves a node's messages unserved while much that was sent to it has not been taken, so that a slow or
/// stalled node cannot make answers pile up. To the protocols this is only a delay on the way.
class BackPressure {
public:
    static constexpr std::size_t kMostBacklog = 8 << 20;

    using Serve = FunctionRef<void(Node from, const Message& message, Bytes payload)>;

    explicit BackPressure(const Platform& platform) : platform_(platform) {}

    /// False if the message is kept for `resume`.
    bool admits(Node from, const Message& message, Bytes payload) {
        if (has_room(from) && !kept_.contains(from)) return true;
        kept_[from].push_back({message, copy_of(payload)});
        return false;
    }

    bool keeps_any() const { return !kept_.empty(); }

    /// Serves the kept messages of the nodes that have room again, in order.
    void resume(Serve serve) {
        for (auto next = kept_.begin(); next != kept_.end();) {
            auto& [node, messages] = *next;
            for (; !messages.empty() && has_room(node); messages.pop_front())
                serve(node, messages.front().message, messages.front().payload);
            next = messages.empty() ? kept_.erase(next) : std::next(next);
        }
    }

private:
    struct Kept {
        Message message;
        std::vector<std::byte> payload;
    };

    bool has_room(Node node) const { return platform_.backlog(node) <= kMostBacklog; }

    const Platform& platform_;
    std::map<Node, std::deque<Kept>> kept_;
};

} // namespace yasmin::runtime
