#include "runtime/collectives/notice_exchange.hpp"

namespace yasmin::runtime {

NoticeExchange::NoticeExchange(Services& services, Id group)
    : services_(services),
      group_(group),
      news_(services.server.control_block().release_news),
      log_(services.job.hosts),
      common_(services.job.hosts),
      at_server_(services.job.hosts) {}

void NoticeExchange::collect() {
    if (!buffer_) buffer_.reset(new std::byte[kMaxPayload]);
    Messaging::Request pending_request(*services_.messaging, {buffer_.get(), kMaxPayload});
    pending_request.ask(services_.job.host(), {.kind = kCollectNotices},
                        std::as_bytes(std::span(at_server_)));
    services_.waiter.until([&] { return pending_request.answers() > 0; });
    Notices news = notices_in({buffer_.get(), pending_request.filled()}, services_.job.hosts);
    advance(at_server_, news);
    at_server_total_ = total_of(at_server_);
    log_.learn(std::move(news));
}

void NoticeExchange::send(Node leader) {
    const Notices news = log_.since(common_);
    services_.messaging->send_to_member(group_, leader, kSignature, std::as_bytes(std::span(news)));
}

void NoticeExchange::take(const Messaging::GroupMessage& letter) {
    log_.learn(notices_in(letter.bytes(), services_.job.hosts));
}

void NoticeExchange::hand_in(Signature verdict) {
    if (!verdict.agreed()) return;
    common_ = log_.clock();
    common_total_ = log_.total();
    if (log_.total() == at_server_total_ || !waits_for_server(verdict)) return;
    const Notices news = log_.since(at_server_);
    services_.messaging->ask(services_.job.host(), {.kind = kTakeNotices}, std::as_bytes(std::span(news)));
    at_server_ = log_.clock();
    at_server_total_ = log_.total();
}

} // namespace yasmin::runtime
