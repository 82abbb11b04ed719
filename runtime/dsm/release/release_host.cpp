#include "runtime/dsm/release/release_host.hpp"

#include "runtime/dsm/release/release_pages.hpp"

namespace yasmin::runtime {

static_assert(NoticeLog::kMostNotices * sizeof(Notice) <= kMaxPayload);

ReleaseHost::ReleaseHost(Outbox& outbox, const std::size_t& most_adopted, WriteEpoch& epoch)
    : outbox_(outbox),
      most_adopted_(most_adopted),
      epoch_(epoch),
      log_(outbox.topology().hosts),
      peers_(outbox.topology().hosts) {}

ReleasePages* ReleaseHost::find(Id segment) const {
    const auto found = segments_.find(segment);
    return found == segments_.end() ? nullptr : found->second;
}

void ReleaseHost::note_written(Id segment, Run run) {
    log_.add(outbox_.self(), segment, run);
    publish_epoch();
}

void ReleaseHost::count_unreleased(std::ptrdiff_t pages) {
    unreleased_ += pages;
    publish_epoch();
}

void ReleaseHost::release() {
    if (unreleased_ == 0) return;
    for (const auto& [id, segment] : segments_) segment->release();
    send_diffs();
}

void ReleaseHost::queue_diff(Host to, const msg::DiffHead& head, Bytes diff, BatchId within) {
    std::vector<std::byte>& diffs = unsent_diffs_[to];
    if (diffs.size() + sizeof head + diff.size() > kMaxPayload) send_diffs_to(to, diffs, within);
    for (const Bytes piece : {bytes_of(head), diff}) diffs.insert(diffs.end(), piece.begin(), piece.end());
}

void ReleaseHost::send_diffs(BatchId within) {
    for (auto& [host, diffs] : unsent_diffs_) {
        if (!diffs.empty()) send_diffs_to(host, diffs, within);
    }
}

void ReleaseHost::send_diffs_to(Host to, std::vector<std::byte>& diffs, BatchId within) {
    outstanding_[++last_batch_] = {.sent_to = to, .within = within};
    if (within != 0) ++outstanding_.at(within).parts;
    outbox_.send(to, message_of(msg::Diffs{last_batch_}), diffs);
    diffs.clear();
}

void ReleaseHost::take_diffs(Host from, BatchId senders_id, Bytes diffs) {
    const BatchId batch = ++last_batch_;
    outstanding_[batch] = {.sender = from, .senders_id = senders_id};
    while (!diffs.empty()) {
        const auto head = take<msg::DiffHead>(diffs);
        if (head.size > diffs.size()) fail("a diff is cut short");
        if (ReleasePages* segment = find(head.segment))
            segment->take_diff(head, diffs.first(head.size), batch);
        diffs = diffs.subspan(head.size);
    }
    send_diffs(batch);
    finish_part(batch);
}

void ReleaseHost::take_ack(Host from, BatchId batch) {
    const auto found = outstanding_.find(batch);
    if (found == outstanding_.end() || found->second.sent_to != from)
        fail("diffs were acknowledged that were not sent");
    finish_part(batch);
}

void ReleaseHost::finish_part(BatchId of) {
    for (BatchId id = of; id != 0 && --outstanding_.at(id).parts == 0;) {
        const Batch batch = outstanding_.extract(id).mapped();
        if (batch.sender != kNoHost) outbox_.send(batch.sender, message_of(msg::DiffsAck{batch.senders_id}));
        id = batch.within;
    }
    while (!held_.empty() && may_send(held_.front().to, held_.front().after)) {
        held_.front().send();
        held_.pop_front();
    }
}

bool ReleaseHost::may_send(Host to, BatchId after) const {
    return std::all_of(outstanding_.begin(), outstanding_.upper_bound(after),
                       [&](const auto& batch) { return to != kNoHost && batch.second.sent_to == to; });
}

void ReleaseHost::send_after(BatchId after, Host to, const Message& message, Bytes payload) {
    if (held_.empty() && may_send(to, after)) return outbox_.send(to, message, payload);
    held_.push_back(
        {to, after, [this, to, message, kept = copy_of(payload)] { outbox_.send(to, message, kept); }});
}

VectorClock& ReleaseHost::known_at(Host host) {
    peers_[host].known.resize(peers_.size());
    return peers_[host].known;
}

void ReleaseHost::send_notices(Host to) {
    if (std::exchange(peers_[to].known_total, log_.total()) == log_.total()) return;
    known_at(to)[to] = log_.clock()[to];
    const Notices notices = log_.since(known_at(to));
    known_at(to) = log_.clock();
    if (!notices.empty())
        send_after(last_batch_, to, message_of(msg::WriteNotices{}), std::as_bytes(std::span(notices)));
}

void ReleaseHost::collect_notices(const VectorClock& clock, std::function<void(const Notices&)> take) {
    Task send = [notices = log_.since(clock), take = std::move(take)] { take(notices); };
    if (held_.empty() && outstanding_.empty()) return send();
    held_.push_back({kNoHost, last_batch_, std::move(send)});
}

void ReleaseHost::acquire(Host from, Notices notices) {
    if (from != kNoHost) advance(known_at(from), notices);
    for (const Notice& notice : log_.learn(std::move(notices))) {
        if (notice.segment == Notice::kEverything) {
            for (const auto& [id, segment] : segments_) segment->take_notice({0, UINT64_MAX});
        } else if (ReleasePages* segment = find(notice.segment)) {
            segment->take_notice(notice.run);
        }
    }
    publish_epoch();
}

bool ReleaseHost::proceed() {
    bool any = false;
    for (; refreshing_ == 0 && !deferred_.empty(); any = true) {
        const Task task = std::move(deferred_.front());
        deferred_.pop_front();
        task();
    }
    return any;
}

} // namespace yasmin::runtime
