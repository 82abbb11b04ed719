#include "runtime/coherence/release/release_host.hpp"

#include "runtime/coherence/release/release_protocol.hpp"

namespace yasmin::runtime {

static_assert(NoticeLog::kMostNotices * sizeof(Notice) <= kMaxPayload);

ReleaseHost::ReleaseHost(Shape shape, Send send, std::atomic<std::uint64_t>& news)
    : shape_(shape),
      send_(std::move(send)),
      news_(news),
      log_(shape.hosts, shape.most_notices),
      peers_(shape.hosts) {}

void ReleaseHost::note_written(Id segment, Run run) {
    log_.add(shape_.self, segment, run);
    announce();
}

void ReleaseHost::count_unreleased(std::ptrdiff_t pages) {
    unreleased_ += pages;
    announce();
}

void ReleaseHost::release() {
    if (unreleased_ == 0) return;
    for (const auto& [id, segment] : segments_) segment->release();
    send_diffs();
}

void ReleaseHost::queue_diff(std::uint32_t host, const DiffHead& head, Bytes diff, Ticket within) {
    std::vector<std::byte>& diffs = unsent_diffs_[host];
    if (diffs.size() + sizeof head + diff.size() > kMaxPayload) send_diffs_to(host, diffs, within);
    for (const Bytes piece : {bytes_of(head), diff}) diffs.insert(diffs.end(), piece.begin(), piece.end());
}

void ReleaseHost::send_diffs(Ticket within) {
    for (auto& [host, diffs] : unsent_diffs_) {
        if (!diffs.empty()) send_diffs_to(host, diffs, within);
    }
}

void ReleaseHost::send_diffs_to(std::uint32_t host, std::vector<std::byte>& diffs, Ticket within) {
    debts_[++tickets_] = {.sent_to = host, .within = within};
    if (within != 0) ++debts_.at(within).parts;
    send_(host, release_message(ReleaseVerb::diffs, tickets_), diffs);
    diffs.clear();
}

void ReleaseHost::take_diffs(std::uint32_t from, Ticket ticket, Bytes diffs) {
    const Ticket debt = ++tickets_;
    debts_[debt] = {.sender = from, .senders_ticket = ticket};
    while (!diffs.empty()) {
        const auto head = take<DiffHead>(diffs);
        if (head.size > diffs.size()) fail("a diff is cut short");
        const auto segment = segments_.find(head.page.segment);
        if (segment != segments_.end()) segment->second->take_diff(head, diffs.first(head.size), debt);
        diffs = diffs.subspan(head.size);
    }
    send_diffs(debt);
    settle(debt);
}

void ReleaseHost::settle(Ticket part_of) {
    for (Ticket ticket = part_of; ticket != 0 && --debts_.at(ticket).parts == 0;) {
        const Debt debt = debts_.extract(ticket).mapped();
        if (debt.sender != kNobody)
            send_(debt.sender, release_message(ReleaseVerb::receipt, debt.senders_ticket), {});
        ticket = debt.within;
    }
    while (!departures_.empty() && may_leave(departures_.front().host, departures_.front().after)) {
        departures_.front().leave();
        departures_.pop_front();
    }
}

bool ReleaseHost::may_leave(std::uint32_t host, Ticket after) const {
    return std::all_of(debts_.begin(), debts_.upper_bound(after),
                       [&](const auto& debt) { return host != kNobody && debt.second.sent_to == host; });
}

void ReleaseHost::send_after(Ticket after, std::uint32_t host, const Message& message, Bytes payload) {
    if (departures_.empty() && may_leave(host, after)) return send_(host, message, payload);
    departures_.push_back(
        {host, after, [this, host, message, kept = copy_of(payload)] { send_(host, message, kept); }});
}

VectorClock& ReleaseHost::told(std::uint32_t host) {
    peers_[host].told.resize(shape_.hosts);
    return peers_[host].told;
}

void ReleaseHost::tell(std::uint32_t host) {
    if (std::exchange(peers_[host].told_total, log_.total()) == log_.total()) return;
    told(host)[host] = log_.clock()[host];
    const Notices news = log_.since(told(host));
    told(host) = log_.clock();
    if (!news.empty())
        send_after(tickets_, host, release_message(ReleaseVerb::notices), std::as_bytes(std::span(news)));
}

void ReleaseHost::send_in_order(std::uint32_t host, const Message& message, Bytes payload) {
    send_after(0, host, message, payload);
}

void ReleaseHost::collect_notices(const VectorClock& clock, std::function<void(const Notices&)> take) {
    Task leave = [news = log_.since(clock), take = std::move(take)] { take(news); };
    if (departures_.empty() && debts_.empty()) return leave();
    departures_.push_back({kNobody, tickets_, std::move(leave)});
}

void ReleaseHost::acquire(Notices notices) {
    for (const Notice& notice : log_.learn(std::move(notices))) {
        if (notice.segment == Notice::kEverything) {
            for (const auto& [id, segment] : segments_) segment->take_notice({0, UINT64_MAX});
        } else if (const auto segment = segments_.find(notice.segment); segment != segments_.end()) {
            segment->second->take_notice(notice.run);
        }
    }
    announce();
}

void ReleaseHost::in_turn(Task task) { turns_.push_back(std::move(task)); }

void ReleaseHost::proceed() {
    while (refreshing_ == 0 && !turns_.empty()) {
        const Task task = std::move(turns_.front());
        turns_.pop_front();
        task();
    }
}

void ReleaseHost::take_in_turn(std::uint32_t from, const Message& message, Bytes payload) {
    if (static_cast<ReleaseVerb>(message.flags) == ReleaseVerb::notices) {
        Notices notices = notices_in(payload, shape_.hosts);
        advance(told(from), notices);
        return acquire(std::move(notices));
    }
    // An offer is as good as a fetched copy only if its sender knew of every write that is known here.
    const auto segment = segments_.find(message.place.segment);
    if (segment != segments_.end() && message.token == log_.total())
        segment->second->receive(from, message, payload);
}

void ReleaseHost::receive(std::uint32_t from, const Message& message, Bytes payload) {
    using enum ReleaseVerb;
    const auto verb = static_cast<ReleaseVerb>(message.flags);
    if (from >= shape_.hosts || from == shape_.self || verb > notices) fail("a page message is malformed");
    if (verb == diffs) {
        take_diffs(from, message.token, payload);
    } else if (verb == receipt) {
        const auto debt = debts_.find(message.token);
        if (debt == debts_.end() || debt->second.sent_to != from)
            fail("a receipt came for diffs that were not sent");
        settle(message.token);
    } else if (verb == notices || verb == offer) {
        if (is_current()) return take_in_turn(from, message, payload);
        in_turn([this, from, message, kept = copy_of(payload)] { take_in_turn(from, message, kept); });
    } else if (const auto segment = segments_.find(message.place.segment); segment != segments_.end()) {
        segment->second->receive(from, message, payload);
    }
}

} // namespace yasmin::runtime
