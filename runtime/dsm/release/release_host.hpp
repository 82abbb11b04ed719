#pragma once

#include <deque>

#include "runtime/dsm/outbox.hpp"
#include "runtime/dsm/release/notice_log.hpp"
#include "runtime/dsm/write_epoch.hpp"

namespace yasmin::runtime {

class ReleasePages;

/// One host's part in home-based lazy release consistency, as far as it concerns all segments at once: what
/// has been written, who has been told, and what must wait for what.
///
/// A release sends each home the diffs of its pages. A message that orders the program's accesses, such as
/// a lock's grant, follows the write notices that its receiver lacks, and neither leaves until the diffs
/// behind those notices cannot be overtaken. The receiver takes it once its copies are up to date or gone.
class ReleaseHost {
public:
    using Task = std::function<void()>;

    ReleaseHost(Outbox& outbox, const std::size_t& most_adopted, WriteEpoch& epoch);
    ReleaseHost(const ReleaseHost&) = delete;

    /// Makes all that this host's threads have written part of what it tells others.
    void release();

    /// Sends the notices of everything that was released here or acquired from elsewhere.
    void send_notices(Host to);
    /// Sends a message that is taken only when the notices before it have taken effect.
    void send_in_order(Host to, const Message& message, Bytes payload) {
        send_after(0, to, message, payload);
    }
    /// For notices that a rank carries: calls `take` with those after `clock` once they may leave.
    void collect_notices(const VectorClock& clock, std::function<void(const Notices&)> take);

    /// Whether a message that was sent in order can be taken now. If not, `defer` it.
    bool is_current() const { return refreshing_ == 0 && deferred_.empty(); }
    /// Runs `task` after those before it, once all notices so far have taken effect.
    void defer(Task task) { deferred_.push_back(std::move(task)); }
    /// Runs the tasks whose turn has come, and tells whether there were any.
    bool proceed();

    // These two are for a host that is current.
    /// `from` is kNoHost if a rank has carried them.
    void acquire(Host from, Notices notices);
    /// Whether a host with this epoch knew of every write that is known here.
    bool is_known_in(std::uint64_t epoch) const { return epoch == log_.total(); }

    void take_diffs(Host from, std::uint64_t batch, Bytes diffs);
    void take_ack(Host from, std::uint64_t batch);

    /// Null if it has been destroyed, or is of another kind.
    ReleasePages* find(Id segment) const;

private:
    friend class ReleasePages;
    using BatchId = std::uint64_t;

    /// Diffs that this host has sent or received, and that may not all have reached their homes.
    struct Batch {
        Host sent_to = kNoHost; // a message to that host cannot overtake them
        std::size_t parts = 1;
        BatchId within = 0;    // the batch that this one is a part of
        Host sender = kNoHost; // awaits an acknowledgement of `senders_id`
        BatchId senders_id = 0;
    };
    /// Waits for the batches up to `after`.
    struct HeldMessage {
        Host to;
        BatchId after;
        Task send;
    };
    struct Peer {
        VectorClock known; // at least this much is known there; empty until needed
        std::uint64_t known_total = 0;
    };

    // For the segments.
    void note_written(Id segment, Run run);
    void count_unreleased(std::ptrdiff_t pages);
    void queue_diff(Host to, const msg::DiffHead& head, Bytes diff, BatchId within = 0);
    void send_diffs(BatchId within = 0);
    void finish_part(BatchId of);

    void send_diffs_to(Host to, std::vector<std::byte>& diffs, BatchId within);
    bool may_send(Host to, BatchId after) const;
    void send_after(BatchId after, Host to, const Message& message, Bytes payload);
    VectorClock& known_at(Host host);
    void publish_epoch() { epoch_.store({log_.total(), unreleased_ > 0}); }

    Outbox& outbox_;
    const std::size_t& most_adopted_;
    WriteEpoch& epoch_;
    NoticeLog log_;
    std::vector<Peer> peers_;
    std::map<Id, ReleasePages*> segments_;
    std::size_t unreleased_ = 0, refreshing_ = 0, adopted_ = 0; // pages of all segments

    std::map<Host, std::vector<std::byte>> unsent_diffs_;
    std::map<BatchId, Batch> outstanding_;
    BatchId last_batch_ = 0;
    std::deque<HeldMessage> held_;
    std::deque<Task> deferred_;
};

} // namespace yasmin::runtime
