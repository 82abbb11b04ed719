#pragma once

#include <list>
#include <unordered_map>

#include "runtime/server/release_service.hpp"

namespace yasmin::runtime {

/// The queues of the condition variables that span hosts and have their home here.
class ConditionService {
public:
    ConditionService(Post& post, ReleaseService& releases) : post_(post), releases_(releases) {}

    /// Takes a kAwaitSignal, a kCancelAwait or a kSignal.
    void receive(Node rank, const Message& message);

private:
    struct Sleeper {
        Node rank;
        std::uint64_t token;

        bool operator==(const Sleeper&) const = default;
    };

    Post& post_;
    ReleaseService& releases_;
    std::unordered_map<Place, std::list<Sleeper>, PlaceHash> queues_; // none is empty
};

} // namespace yasmin::runtime
