#include "launcher/mpi/questions.hpp"

namespace yasmin::mpi {

void Questions::ask(pmi::Request request, pmi::OnAnswer done) {
    const int ticket = ++last_ticket_;
    if (const auto* fence = std::get_if<pmi::Fence>(&request)) {
        by_fence_.emplace(fence->key, std::move(done));
    } else if (done) {
        by_ticket_.emplace(ticket, std::move(done));
    }
    send_(encode(Question{host_, ticket, std::move(request)}));
}

void Questions::take(const Reply& reply) {
    if (const auto waiter = by_ticket_.extract(reply.ticket)) waiter.mapped()(reply.answer);
}

void Questions::take(Release release) {
    const auto [oldest, end] = by_fence_.equal_range(release.key);
    if (oldest != end) by_fence_.extract(oldest).mapped()({true, std::move(release.data)});
}

} // namespace yasmin::mpi
