#pragma once

#include <unordered_set>
#include <vector>

#include "launcher/protocol/messages.hpp"

namespace yasmin::tree {

/// Until a host has answered, its place in the tree may change. This keeps what was sent to such hosts, so
/// that it can be sent again along their new way.
class ReplayLog {
public:
    struct Entry {
        int host; ///< Or protocol::kEveryHost.
        protocol::Down message;
    };

    void await(int host) { awaited_.insert(host); }

    /// It has answered, or never will.
    void settle(int host) {
        if (awaited_.erase(host) && awaited_.empty()) entries_.clear();
    }

    void record(int host, const protocol::Down& message) {
        if (host == protocol::kEveryHost ? !awaited_.empty() : awaited_.contains(host))
            entries_.push_back({host, message});
    }

    const std::vector<Entry>& entries() const { return entries_; }

private:
    std::unordered_set<int> awaited_;
    std::vector<Entry> entries_;
};

} // namespace yasmin::tree
