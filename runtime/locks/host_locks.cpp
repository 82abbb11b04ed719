#include "runtime/locks/host_locks.hpp"

#include <mutex>

#include "runtime/memory/segment_plan.hpp"

namespace yasmin::runtime {
namespace {

using State = LockWord::State;

constexpr State kRevocation = LockWord::kRevoked | LockWord::kRounds;

} // namespace

void HostLocks::claim(const LockWord& lock, const PageToken& page_token) {
    const LockWord::Change change = page_token.claim(lock);
    if (!change.touches(LockWord::kKnown)) return;
    if (change.touches(LockWord::kDemand)) control_block_.token_event(lock.place).notify();
    // The server frees pages of words, so it must hear of each.
    std::atomic<State>& first =
        *(&lock.word - lock.place.offset % SegmentPlan::bytes_per_lock_page() / SegmentPlan::kLockSize);
    if ((first & LockWord::kReported) || (first.fetch_or(LockWord::kReported) & LockWord::kReported)) return;
    std::unique_lock guard(latch_);
    unreported_.push_back(lock.place);
    if (unreported_.size() < msg::LocksUsed::kMost) return;
    const std::vector<Place> places = std::exchange(unreported_, {});
    guard.unlock();
    post_(message_of(msg::LocksUsed{}), std::as_bytes(std::span(places)));
}

bool HostLocks::unlock(const LockWord& lock) {
    const Access access = lock.inside(lock.word);
    if (access != Access::none) announce(lock, lot_.unlock(lock, access));
    return access != Access::none;
}

/// For a change that may have given up the token, or the demand for it.
void HostLocks::announce(const LockWord& lock, LockWord::Change change) {
    if (!lock.spans_hosts) return;
    if (change.touches(LockWord::kRevoked)) control_block_.token_event(lock.place).notify();
    if (change.touches(LockWord::kRevoked | LockWord::kDemand))
        post_(message_of(msg::LockChanged{lock.place}), {});
}

bool HostLocks::Acquisition::can_advance() const {
    const bool is_served = slot_.state == ParkingLot::Slot::State::served;
    if (stage_ == Stage::queued) return is_served;
    const State state = lock_.word;
    switch (stage_) {
        case Stage::held_back: return is_served || (state & kRevocation) != revocation_;
        case Stage::entering: return !(state & LockWord::kFrozen);
        case Stage::pending:
            return lock_.has_token(state, access_) || (trying_ && !(state & LockWord::kTried));
        default: return true;
    }
}

EventCount* HostLocks::Acquisition::event_count() const {
    if (stage_ == Stage::entering) return nullptr;
    return stage_ == Stage::queued ? &slot_.event_count : &locks_.control_block_.token_event(lock_.place);
}

bool HostLocks::Acquisition::advance() {
    while (stage_ < Stage::inside && can_advance()) stage_ = next_stage();
    return stage_ >= Stage::inside;
}

HostLocks::Acquisition::Stage HostLocks::Acquisition::next_stage() {
    switch (stage_) {
        case Stage::entering: return enter();
        case Stage::held_back: return locks_.announce(lock_, locks_.lot_.admit(lock_, slot_)), Stage::queued;
        case Stage::queued: return demand_token();
        default: return give_up(), stage_;
    }
}

HostLocks::Acquisition::Stage HostLocks::Acquisition::enter() {
    const LockWord::Change change = lock_.update([&](State state) {
        return LockWord::is_free_for(state, access_) ? state + LockWord::holder(access_) : state;
    });
    if (change.touches(LockWord::kHolders)) return demand_token();
    if (change.before & LockWord::kFrozen) return Stage::entering;
    if (trying_) return Stage::failed;
    const State state = locks_.lot_.enqueue(lock_, slot_, access_);
    revocation_ = state & kRevocation;
    return state & LockWord::kFrozen    ? Stage::entering
           : state & LockWord::kRevoked ? Stage::held_back
                                        : Stage::queued;
}

HostLocks::Acquisition::Stage HostLocks::Acquisition::demand_token() {
    const LockWord::Change change = lock_.demand_token(access_, trying_);
    if (lock_.has_token(change.after, access_)) return Stage::inside;
    if (!trying_ && change.touches(LockWord::kTried)) locks_.control_block_.token_event(lock_.place).notify();
    locks_.post_(message_of(msg::LockChanged{lock_.place, true, caller_.holds_locks, {}, caller_.thread}),
                 {});
    return Stage::pending;
}

void HostLocks::Acquisition::give_up() {
    if (stage_ == Stage::held_back) stage_ = Stage::queued;
    if (stage_ == Stage::queued) locks_.announce(lock_, locks_.lot_.withdraw(lock_, slot_));
    const bool holds = stage_ == Stage::pending ||
                       (stage_ == Stage::queued && slot_.state == ParkingLot::Slot::State::served);
    stage_ = holds && lock_.has_token(lock_.word, access_) ? Stage::inside : Stage::failed;
    if (holds && stage_ == Stage::failed) locks_.announce(lock_, locks_.lot_.unlock(lock_, access_));
}

} // namespace yasmin::runtime
