#include "runtime/dsm/policy/turns.hpp"

namespace yasmin::runtime {
namespace {

constexpr int kConflictsToThrash = 8, kLeastDoubt = -2, kMostDoubt = 10; // each step of doubt doubles them
constexpr int kTurnsInSeries = 32;
// A step of doubt lasts this many times as long as the last series in vain.
constexpr int kDoubtLasts = 32;
// A region is moved whole if that costs at most this many times what its misses have.
constexpr int kOptimism = 8;
// In misses: how long a thread may go on out of turn, and the least time between two checks of progress.
constexpr int kPassing = 16, kShortestCheck = 4;

} // namespace

Turns::Turns(const Context& context)
    : enabled_(context.enabled),
      platform_(context.platform),
      timers_(context.timers),
      cache_pages_(context.cache_pages),
      detector_(costs_),
      order_(context.outbox),
      gatherer_(context.source, costs_),
      probe_(context.segments) {}

int Turns::conflicts_to_thrash() const {
    return series_.invited ? 1 : (kConflictsToThrash << (doubt_ - kLeastDoubt)) >> -kLeastDoubt;
}

void Turns::fade_doubt() {
    if (doubt_ <= 0 || timers_.now() < doubted_ + doubt_lasts_) return;
    --doubt_;
    doubted_ += doubt_lasts_;
}

bool Turns::must_wait(const Miss& miss) {
    if (!enabled_ || retrying_) return false;
    const Time now = timers_.now();
    if (turn_ && !order_.is_wanted() && !gatherer_.is_busy() && now > turn_limit())
        end_series(turn_->disturbed);
    if (series_.set.size() > cache_pages_ / 2) end_series(true);
    fade_doubt();
    if (!detector_.note_miss(miss, now, conflicts_to_thrash(), [this](const Miss& seed) { learn(seed); }))
        return false;
    if (turn_ && !order_.has_asked(detector_.rivals())) end_turn(); // another host has a turn too
    if (turn_) {
        const std::size_t size = series_.set.size();
        // The token of the lock's page may have been refused.
        if (miss.space.of_locks) series_.set.visit_near(miss, std::bind_front(&Gatherer::add, &gatherer_));
        learn(miss);
        if (series_.set.size() > size && !gatherer_.is_busy()) turn_->learning += costs_.miss();
        turn_->missed = true;
        return false;
    }
    if (!series_.set.is_near(miss)) return false;
    learn(miss);
    ask();
    if (now < passing_until_ || (miss.may_hold_lock && blocking_ > 0 && now < unblocking_until_))
        return false;
    if (delayed_.empty()) retry_timer_.set((delayed_since_ = now) + kLongestDelay);
    return true;
}

void Turns::learn(const Miss& miss) {
    if (series_.set.size() == 0) series_.start = timers_.now();
    probe_.note(miss);
    const auto spacing = std::max<std::uint64_t>(kOptimism * costs_.miss() / costs_.page(), 1);
    series_.set.add(miss, spacing, cache_pages_ / 2, [this](Space space, Run pages, Access need) {
        if (turn_) gatherer_.add(space, pages, need);
    });
}

void Turns::note_loss(Space space, std::uint64_t offset, Host to) {
    if (!enabled_) return;
    const bool is_conflict = detector_.note_loss(space, offset, to);
    if (!turn_ || !(is_conflict || series_.set.is_near({{}, space, offset}))) return;
    turn_->disturbed = true;
    detector_.add_rival(to);
}

void Turns::note_blocking(bool begins) {
    blocking_ += begins ? 1 : -1;
    if (!begins) return;
    unblocking_until_ = timers_.now() + kPassing * costs_.miss();
    if (is_delaying()) unblock_timer_.set(timers_.now());
}

void Turns::on_barrier() {
    if (turn_ && timers_.now() - turn_->start >= 2 * move_time() && !turn_->disturbed)
        series_.ever_paid = true;
    end_series(false);
}

bool Turns::receive(Host from, const Message& message) {
    const auto request = [&](const msg::TurnRequest& body) {
        series_.invited |= body.invites != 0;
        detector_.add_rival(from);
        order_.take(from, body, series_.paid);
        if (order_.is_waiting()) ask();
    };
    const auto grant = [&](const msg::TurnGrant& body) {
        if (!order_.take(from, body)) return;
        series_.rival_paid |= body.paid != 0;
        if (order_.has_turn()) start_turn();
    };
    return msg::dispatch<msg::TurnRequest>(message, request) || msg::dispatch<msg::TurnGrant>(message, grant);
}

/// If every request invited, two hosts could keep each other in turns that never pay.
void Turns::ask() { order_.ask(detector_.rivals(), series_.turns == 0 ? !series_.invited : series_.paid); }

void Turns::start_turn() {
    YASMIN_LOG(debug, "a turn with {} pages begins", series_.set.size());
    turn_ = {timers_.now()};
    ++statistics_.turns;
    gatherer_.reset();
    series_.set.visit_all(std::bind_front(&Gatherer::add, &gatherer_));
    gatherer_.proceed(timers_.now()); // first, or a delayed read would fetch what is then written
    retry_delayed();
}

void Turns::proceed() {
    gatherer_.proceed(timers_.now());
    if (turn_ && order_.is_wanted() && !gatherer_.is_busy() && !check_timer_.is_set()) check_turn();
}

/// Only while another host waits.
void Turns::check_turn() {
    if (gatherer_.is_busy()) return;
    const Time now = timers_.now();
    const bool is_first = std::exchange(turn_->checked, now) == kNever;
    const bool has_missed = std::exchange(turn_->missed, false);
    const bool has_changed = probe_.has_changed() || has_missed;
    turn_->changes += !is_first && has_changed;
    const Duration interval = std::max(move_time() / 4, kShortestCheck * costs_.miss());
    if ((is_first || has_changed) && now < turn_limit())
        return check_timer_.set(turn_limit() - now < interval * 3 / 2 ? turn_limit() : now + interval);

    // A single change may be no more than the thread's first step.
    series_.paid =
        (has_changed && !is_first) || (turn_->changes >= 2 && now - turn_->start >= 2 * move_time());
    series_.ever_paid |= series_.paid;
    YASMIN_LOG(debug, "the turn ends after {} us, of which moving took {}, and has {}paid",
               (now - turn_->start) / 1us, move_time() / 1us, series_.paid ? "" : "not ");
    // The first turn may find a spin lock taken, whose holder then has a turn that pays.
    const bool in_vain = !series_.paid && !series_.rival_paid && (series_.turns > 0 || series_.invited);
    end_turn();
    if (in_vain || series_.turns >= kTurnsInSeries) end_series(in_vain);
}

void Turns::end_turn() {
    turn_.reset();
    gatherer_.reset();
    check_timer_.set(kNever);
    order_.leave(series_.paid);
    series_.rival_paid = false;
    ++series_.turns;
}

void Turns::end_series(bool in_vain) {
    if (series_.set.size() > 0) {
        doubt_ = std::clamp(doubt_ + (series_.ever_paid ? -1 : in_vain), kLeastDoubt, kMostDoubt);
        if (in_vain) {
            doubted_ = timers_.now();
            doubt_lasts_ = kDoubtLasts * (doubted_ - series_.start);
        }
        end_turn();
        probe_.reset();
        if (is_delaying()) retry_timer_.set(timers_.now());
    }
    series_ = {};
    detector_.reset();
}

/// On a slow network it is cut short, since the steps of all the waiting hosts would fill most of a turn.
Duration Turns::passing_time() const {
    const auto rivals = std::max<std::int64_t>(detector_.rivals().size(), 1);
    return std::min(kPassing * costs_.miss(), kLongestDelay / kPassing / rivals);
}

void Turns::retry_delayed() {
    retry_timer_.set(kNever);
    if (!is_delaying()) return;
    const Duration delay = timers_.now() - delayed_since_;
    statistics_.delay += delay;
    if (delay >= kLongestDelay) passing_until_ = timers_.now() + passing_time();
    retry(std::exchange(delayed_, {}));
}

/// The others would only take further locks, and be in the way with those.
void Turns::retry_holders() {
    const auto holders = std::stable_partition(delayed_.begin(), delayed_.end(),
                                               [](const Delayed& one) { return !one.miss.may_hold_lock; });
    if (holders == delayed_.begin()) return retry_delayed();
    const std::vector<Delayed> taken(holders, delayed_.end());
    delayed_.erase(holders, delayed_.end());
    retry(taken);
}

void Turns::retry(const std::vector<Delayed>& misses) {
    retrying_ = true;
    for (const Delayed& one : misses) {
        platform_.note_turn_wait(one.miss.thread.rank, one.miss.space.segment, timers_.now() - one.since);
        one.retry();
    }
    retrying_ = false;
}

} // namespace yasmin::runtime
