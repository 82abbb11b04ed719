#include "runtime/collectives/notice_exchange.hpp"

namespace yasmin::runtime {

void NoticeExchange::collect() {
    if (!buffer_) buffer_.reset(new std::byte[kMaxPayload]);
    Messaging::Request request(*services_.messaging, {buffer_.get(), kMaxPayload});
    request.send(services_.job.host(), msg::CollectNotices{}, std::as_bytes(std::span(notices_.at_server())));
    services_.waiter.until([&] { return request.replies() > 0; });
    notices_.take_from_server({buffer_.get(), request.filled()});
}

void NoticeExchange::send(Node leader) {
    const Notices notices = notices_.for_leaders();
    services_.messaging->send_to_member(group_, leader, kSignature, std::as_bytes(std::span(notices)));
}

void NoticeExchange::apply(Signature outcome) {
    if (!outcome.agreed()) return;
    notices_.note_exchanged();
    if (!notices_.has_any_for_server() || !waits_for_server(outcome)) return;
    const Notices notices = notices_.take_for_server();
    services_.messaging->call(services_.job.host(), msg::ApplyNotices{}, std::as_bytes(std::span(notices)));
}

} // namespace yasmin::runtime
