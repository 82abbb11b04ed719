#pragma once

#include <list>

#include "runtime/dsm/consistency.hpp"

namespace yasmin::runtime {

/// The wait queues of the condition variables that span hosts and have their home here.
class Conditions {
public:
    Conditions(Outbox& outbox, Consistency& consistency) : outbox_(outbox), consistency_(consistency) {}

    void take(Node rank, const msg::AwaitSignal& request);
    void take(Node rank, const msg::CancelAwait& request);
    void take(Node rank, const msg::Signal& signal);
    void forget(Id segment);

private:
    using Waiter = std::pair<Node, msg::RequestId>;
    struct Queue {
        std::list<Waiter> order;
        std::map<Waiter, std::list<Waiter>::iterator> positions;
    };

    Outbox& outbox_;
    Consistency& consistency_;
    std::map<Place, Queue> queues_; // none is empty
};

} // namespace yasmin::runtime
