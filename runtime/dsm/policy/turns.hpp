#pragma once

#include "runtime/dsm/policy/contended_set.hpp"
#include "runtime/dsm/policy/gatherer.hpp"
#include "runtime/dsm/policy/progress_probe.hpp"
#include "runtime/dsm/policy/thrashing.hpp"
#include "runtime/dsm/policy/turn_order.hpp"
#include "runtime/dsm/timers.hpp"

namespace yasmin::runtime {

/// Has hosts that thrash over a set of pages and locks use it in turns.
///
/// A thrashing thread's miss in the set waits for its host's turn. The host then gathers the set, and keeps
/// the turn for kLength times what that took, or until it stops changing the set. A turn has *paid* if the
/// changes went on for as long as the move. A *series* of turns ends at a barrier, after two turns in a row
/// that have not paid, and now and then so that the set is learnt afresh.
///
/// This only ever delays the host's own requests, so no protocol depends on it.
class Turns {
public:
    static constexpr int kLength = 9;
    /// However long a turn is, a thread that has waited so long takes a few steps out of turn.
    static constexpr Duration kLongestDelay = 200ms;

    struct Context {
        Platform& platform;
        Outbox& outbox;
        Timers& timers;
        HostedSegments& segments;
        Gatherer::Source& source;
        const std::size_t& cache_pages;
        bool enabled;
    };
    struct Statistics {
        std::uint64_t turns = 0;
        Duration delay{}; // for which any miss has waited
    };

    explicit Turns(const Context& context);

    /// False if the miss may not be requested now. `then` is called when it may.
    template <class Retry>
    bool admits(const Miss& miss, Retry then) {
        if (!must_wait(miss)) return true;
        delayed_.push_back({miss, timers_.now(), std::move(then)});
        return false;
    }
    /// A thread has waited for another host, and goes on.
    void note_served(ThreadId thread, Time since) {
        detector_.note_served(thread, since, timers_.now(), !gatherer_.is_busy());
    }
    /// The page or the lock at this offset goes to another host.
    void note_loss(Space space, std::uint64_t offset, Host to);
    /// Another host begins or ceases to wait for a lock that a thread here holds.
    void note_blocking(bool begins);
    void on_barrier();
    void on_tick(Time now) { detector_.forget_idle(now - 1s); }
    /// False if the message is none of its own.
    bool receive(Host from, const Message& message);
    /// Call after any number of events.
    void proceed();

    bool is_delaying() const { return !delayed_.empty(); }
    bool has_turn() const { return turn_.has_value(); }
    Statistics statistics() const { return statistics_; }

private:
    struct Turn {
        Time start;
        Duration learning{}; // spent on misses of single pages
        Time checked = kNever;
        int changes = 0;        // seen by checks
        bool missed = false;    // since the last check
        bool disturbed = false; // by a host that takes no turns
    };
    struct Delayed {
        Miss miss;
        Time since;
        std::function<void()> retry;
    };
    struct Series {
        ContendedSet set;
        Time start{};
        int turns = 0;
        bool paid = false, rival_paid = false; // of the last turns
        bool ever_paid = false;
        bool invited = false; // by a rival, so one conflict is enough
    };

    bool must_wait(const Miss& miss);
    int conflicts_to_thrash() const;
    void fade_doubt();
    void learn(const Miss& miss);
    void ask();
    void start_turn();
    /// Passing the turn on costs about a miss.
    Duration move_time() const { return costs_.miss() + gatherer_.time_taken() + turn_->learning; }
    Time turn_limit() const { return turn_->start + kLength * move_time(); }
    void check_turn();
    void end_turn();
    void end_series(bool in_vain);
    Duration passing_time() const;
    void retry_delayed();
    void retry_holders();
    void retry(const std::vector<Delayed>& misses);

    const bool enabled_;
    Platform& platform_;
    Timers& timers_;
    const std::size_t& cache_pages_;
    Costs costs_;
    ThrashingDetector detector_;
    TurnOrder order_;
    Gatherer gatherer_;
    ProgressProbe probe_;
    Series series_;
    std::optional<Turn> turn_;
    /// Up with each series in vain, and down with each that has paid, and as the cost of the last is made up
    /// for.
    int doubt_ = 0;
    Time doubted_{};
    Duration doubt_lasts_{};
    std::vector<Delayed> delayed_;
    Time delayed_since_ = kNever, passing_until_{}, unblocking_until_{};
    int blocking_ = 0;
    bool retrying_ = false;
    Timer check_timer_{timers_, [this] { check_turn(); }}, retry_timer_{timers_, [this] { retry_delayed(); }};
    Timer unblock_timer_{timers_, [this] { retry_holders(); }};
    Statistics statistics_;
};

} // namespace yasmin::runtime
