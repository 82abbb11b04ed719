#include "launcher/mpi/pending_requests.hpp"

namespace yasmin::mpi {

void PendingRequests::ask(pmi::Request request, pmi::OnAnswer done) {
    const int request_id = ++last_request_id_;
    if (const auto* fence = std::get_if<pmi::Fence>(&request)) {
        by_fence_.emplace(fence->key, std::move(done));
    } else if (done) {
        by_id_.emplace(request_id, std::move(done));
    }
    send_(encode(HostRequest{host_, request_id, std::move(request)}));
}

void PendingRequests::take(const Reply& reply) {
    if (const auto waiter = by_id_.extract(reply.request_id)) waiter.mapped()(reply.answer);
}

void PendingRequests::take(FenceComplete complete) {
    const auto [oldest, end] = by_fence_.equal_range(complete.key);
    if (oldest != end) by_fence_.extract(oldest).mapped()({true, std::move(complete.data)});
}

} // namespace yasmin::mpi
