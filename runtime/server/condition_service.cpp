#include "runtime/server/condition_service.hpp"

namespace yasmin::runtime {

void ConditionService::receive(Node rank, const Message& message) {
    std::list<Sleeper>& queue = queues_[message.place];
    if (message.kind == kAwaitSignal) {
        queue.push_back({rank, message.token});
        post_.answer(rank, message.token, false);
    } else if (message.kind == kCancelAwait) {
        // If it is not in the queue, the answer that it was signalled is on its way.
        if (queue.remove({rank, message.token}) > 0) post_.answer(rank, message.token, false);
    } else {
        for (bool more = true; more && !queue.empty(); more = message.flags != 0) {
            const Sleeper& next = queue.front();
            message.count ? releases_.answer(next.rank, next.token, true)
                          : void(post_.answer(next.rank, next.token, true));
            queue.pop_front();
        }
    }
    if (queue.empty()) queues_.erase(message.place);
}

} // namespace yasmin::runtime
