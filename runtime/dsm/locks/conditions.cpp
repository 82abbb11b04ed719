#include "runtime/dsm/locks/conditions.hpp"

#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

void Conditions::take(Node rank, const msg::AwaitSignal& request) {
    Queue& queue = queues_[request.place];
    const Waiter waiter{rank, request.id};
    queue.positions[waiter] = queue.order.insert(queue.order.end(), waiter);
    outbox_.reply(rank, {request.id, false});
}

void Conditions::take(Node rank, const msg::CancelAwait& request) {
    const auto queue = queues_.find(request.place);
    if (queue == queues_.end()) return;
    const auto position = queue->second.positions.extract({rank, request.id});
    if (!position) return take(rank, msg::Signal{request.place, false, true});
    queue->second.order.erase(position.mapped());
    if (queue->second.order.empty()) queues_.erase(queue);
}

void Conditions::take(Node, const msg::Signal& signal) {
    const auto found = queues_.find(signal.place);
    if (found == queues_.end()) return;
    Queue& queue = found->second;
    do {
        const auto [rank, id] = queue.order.front();
        queue.positions.erase(queue.order.front());
        queue.order.pop_front();
        signal.synchronising ? consistency_.reply(rank, {id, true}) : void(outbox_.reply(rank, {id, true}));
    } while (signal.all && !queue.order.empty());
    if (queue.order.empty()) queues_.erase(found);
}

void Conditions::forget(Id segment) { erase_places(queues_, segment); }

} // namespace yasmin::runtime
