#pragma once

#include "runtime/dsm/back_pressure.hpp"
#include "runtime/dsm/bulk_source.hpp"
#include "runtime/dsm/heap_requests.hpp"
#include "runtime/dsm/locks/conditions.hpp"
#include "runtime/dsm/long_waits.hpp"
#include "runtime/dsm/policy/cache_bound.hpp"
#include "runtime/dsm/policy/prefetch_hints.hpp"
#include "runtime/dsm/policy/refetch_detector.hpp"
#include "runtime/dsm/retirements.hpp"

namespace yasmin::runtime {

/// All that a host's server decides about the segments that span hosts. Faults, messages, requests and time
/// go in, and actions on the Platform come out. It makes no system call, reads no clock and takes no latch.
///
/// After any number of events, call `on_timer`. A message that breaks the protocol throws an Error.
class Engine final : private Pages::Events {
public:
    struct Config {
        Topology topology;
        /// The most memory, in pages, for other homes' pages and for the state of locks.
        std::size_t cache_pages = 0;
        /// How long a thread keeps a page that it has waited for, once it runs.
        Duration pin_time{};
        bool takes_turns = true;
        /// Whether misses that follow each other in every step are requested at once.
        bool groups_misses = true;
        /// Whether pages that other hosts miss in every step are offered to them at the barrier before.
        bool replays = true;
    };

    struct Statistics {
        std::uint64_t faults, messages, bytes;
        Turns::Statistics turns;
        std::uint64_t hinted_pages, grouped_misses, replayed_pages;
    };

    Engine(Config config, Platform& platform, WriteEpoch& epoch);

    /// `memory` is the same for all ranks, and must last until the last has detached, or it is reclaimed.
    void attach(LocalRank rank, const SegmentPlan& plan, SegmentMemory& memory);
    /// Returns whether the host is done with the segment, which it is not once a rank `retires` it.
    bool detach(LocalRank rank, Id segment, bool retires = false);

    /// Whether the host lacks what the fault needs.
    bool misses(LocalRank rank, const Fault& fault);
    /// Returns the segment if it has no pages to give, so that the fault can never be served.
    const SegmentPlan* on_fault(LocalRank rank, const Fault& fault, Time now);
    void on_message(Node from, const Message& message, Bytes payload, Time now);
    void on_request(LocalRank rank, const msg::LockChanged& request, Time now);
    void on_request(const msg::Prefetch& hint, Time now);
    void on_lock_used(Place lock) { tokens_.on_used(lock); }
    /// Since the last event, the host has entered so many collective calls that span hosts.
    void on_barriers(std::uint64_t count, Time now);
    /// After how many more calls `on_barriers` should come at once, and not only ahead of the next event. 0
    /// if it need not.
    std::uint64_t barriers_awaited() const {
        return turns_.has_turn() ? 1 : replay_.barriers_to_next_offer();
    }
    /// Does what the events have left and what is due, and returns when to call again at the latest.
    Time on_timer(Time now);
    /// Call about once a second.
    void on_tick(Time now);

    /// Replaces `Config::cache_pages`. The next `on_timer` evicts what is too much, all at once.
    void set_cache_pages(std::size_t pages);
    /// While it is set, this host's threads get no more pages. Other hosts are served as ever.
    void hold_misses(bool hold, Time now);
    /// Costs a step for each segment.
    CacheUse cache_use() const;
    /// Whether the same pages keep being evicted and fetched again.
    bool cache_is_too_small() const { return refetches_.are_many(); }

    /// Whether a thread is stopped at a fault, or waits for a token or for its host's turn.
    bool a_thread_waits() const {
        return faults_.anyone_waits() || tokens_.anyone_waits() || turns_.is_delaying();
    }
    /// After `on_timer`: whether it has work left that it will do with no further fault, message or request.
    bool is_busy() const { return timers_.next() != kNever || back_pressure_.keeps_any(); }
    Statistics statistics() const;
    Outbox& outbox() { return outbox_; }

private:
    void on_retries_ready(Id segment) override { with_retries_.push_back(segment); }
    void on_contested(Id segment, Run pages) override { faults_.note_contested(segment, pages); }
    void on_demand(Id segment, Run pages, Host requester, Access keep) override;
    void on_remote_miss(Id segment, Run pages, Host requester, Access keep,
                        msg::BarrierCount barriers) override {
        replay_.note_demand(segment, pages, requester, keep, barriers);
    }
    msg::BarrierCount barriers_entered() const override { return replay_.barriers_entered(); }
    void on_arrival(Id segment, Run pages, std::size_t bytes) override;
    void on_eviction(Id segment, Run pages) override {
        // Pages also leave with their locks, however much room there is.
        if (cache_bound_.has_been_full()) refetches_.note_eviction(segment, pages, cache_pages_);
    }

    void serve(Node from, const Message& message, Bytes payload);
    bool serve_rank(Node rank, const Message& message, Bytes payload);
    bool serve_host(Host host, const Message& message, Bytes payload);
    bool run_retries();
    void forget(Id segment);

    const Config config_;
    Platform& platform_;
    std::size_t cache_pages_, most_adopted_;
    Timers timers_;
    Outbox outbox_;
    BackPressure back_pressure_;
    const std::unique_ptr<Consistency> consistency_;
    HostedSegments segments_;
    CacheBound cache_bound_;
    RefetchDetector refetches_;
    BulkSource bulk_source_;
    Turns turns_;
    PrefetchHints hints_;
    Replay replay_;
    Fetcher fetcher_;
    Faults faults_;
    Tokens tokens_;
    Conditions conditions_;
    HeapRequests heap_requests_;
    LongWaits long_waits_;
    Retirements retirements_;
    std::deque<Id> with_retries_;
    std::uint64_t faults_taken_ = 0, pages_replayed_ = 0;
};

} // namespace yasmin::runtime
