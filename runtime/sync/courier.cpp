#include "runtime/sync/courier.hpp"

namespace yasmin::runtime {

Courier::Courier(Services& services, Id group)
    : services_(services),
      group_(group),
      news_(services.server.board().release_news),
      log_(services.job.hosts),
      common_(services.job.hosts),
      at_server_(services.job.hosts) {}

void Courier::collect() {
    if (!buffer_) buffer_.reset(new std::byte[kMaxPayload]);
    Mail::Inquiry inquiry(*services_.mail, {buffer_.get(), kMaxPayload});
    inquiry.ask(services_.job.host(), {.kind = kCollectNotices}, std::as_bytes(std::span(at_server_)));
    services_.waiter.until([&] { return inquiry.answers() > 0; });
    Notices news = notices_in({buffer_.get(), inquiry.filled()}, services_.job.hosts);
    advance(at_server_, news);
    at_server_total_ = total_of(at_server_);
    log_.learn(std::move(news));
}

void Courier::send(Node leader) {
    const Notices news = log_.since(common_);
    services_.mail->send_letter(group_, leader, kSignature, std::as_bytes(std::span(news)));
}

void Courier::take(const Mail::Letter& letter) {
    log_.learn(notices_in(letter.bytes(), services_.job.hosts));
}

void Courier::hand_in(Signature verdict) {
    if (!verdict.agreed()) return;
    common_ = log_.clock();
    common_total_ = log_.total();
    if (log_.total() == at_server_total_ || !waits_for_server(verdict)) return;
    const Notices news = log_.since(at_server_);
    services_.mail->ask(services_.job.host(), {.kind = kTakeNotices}, std::as_bytes(std::span(news)));
    at_server_ = log_.clock();
    at_server_total_ = log_.total();
}

} // namespace yasmin::runtime
