#include "runtime/locks/parking_lot.hpp"

#include <mutex>

#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

bool needs_server(const ParkingLot::Errands& errands) {
    return errands.surrender || errands.wanted != Access::none;
}

} // namespace

void ParkingLot::append(Bucket& bucket, Place place, Spot& spot) {
    spot.place = place;
    spot.next = 0;
    spot.state.store(Spot::State::waiting, std::memory_order_relaxed);
    (bucket.last ? spot_at(bucket.last).next : bucket.first) = number_of(spot);
    bucket.last = number_of(spot);
}

/// Walks one queue from its head, and sends away those that are served or refused.
void ParkingLot::judge_each(Bucket& bucket, Place place, FunctionRef<Verdict(Spot&)> judge) {
    for (std::uint32_t before = 0, number = bucket.first; number != 0;) {
        Spot& spot = spot_at(number);
        const Verdict verdict = spot.place == place ? judge(spot) : Verdict::stay;
        if (verdict == Verdict::stop) return;
        if (verdict == Verdict::stay) {
            before = std::exchange(number, spot.next);
            continue;
        }
        number = (before ? spot_at(before).next : bucket.first) = spot.next;
        if (number == 0) bucket.last = before;
        spot.state = verdict == Verdict::serve ? Spot::State::served : Spot::State::refused;
        spot.event_count.notify();
    }
}

ParkingLot::Spot* ParkingLot::first_at(Bucket& bucket, Place place) {
    Spot* first = nullptr;
    judge_each(bucket, place, [&](Spot& spot) { return first = &spot, Verdict::stop; });
    return first;
}

/// Hands the lock to whoever can have it now. While kSlow bits are set, the word changes only under the
/// latch.
ParkingLot::Errands ParkingLot::settle(Bucket& bucket, const LockWord& lock) {
    bool may_go_next = false;
    judge_each(bucket, lock.place, [&](Spot& spot) {
        const std::uint32_t state = lock.word;
        const bool may_go =
            lock.has_token(state, spot.need) && (spot.admitted || !(state & LockWord::kRecalled));
        if (!LockWord::conflicts(state, spot.need) && may_go) {
            lock.word += LockWord::holder(spot.need);
            return Verdict::serve;
        }
        if (spot.trying && LockWord::conflicts(state, spot.need)) return Verdict::refuse;
        may_go_next = may_go;
        return Verdict::stop;
    });

    const Spot* next = first_at(bucket, lock.place);
    // Once kQueued is clear, the lock may be released and its memory reused, so the word is not read again.
    const std::uint32_t state = next ? lock.word.load() : lock.word.fetch_and(~LockWord::kQueued);
    Errands errands;
    if (next && !lock.has_token(state, next->need)) errands = {.wanted = next->need, .trying = next->trying};
    if ((state & LockWord::kRecalled) && !may_go_next) {
        errands.kept = state & LockWord::kAllRecalled ? Access::none : Access::read;
        errands.surrender =
            !LockWord::conflicts(state, errands.kept == Access::none ? Access::write : Access::read);
    }
    return errands;
}

bool ParkingLot::enqueue(const LockWord& lock, Spot& spot, Access need, bool trying) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    bool behind_a_waiter = false;
    if (trying)
        judge_each(bucket, lock.place,
                   [&](Spot& other) { return behind_a_waiter |= !other.trying, Verdict::stay; });
    if (behind_a_waiter) {
        spot.state = Spot::State::refused;
        return false;
    }
    spot.need = need;
    spot.trying = trying;
    spot.admitted = false;
    lock.word |= LockWord::kQueued;
    append(bucket, lock.place, spot);
    return needs_server(settle(bucket, lock));
}

bool ParkingLot::withdraw(const LockWord& lock, Spot& spot) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    if (spot.state != Spot::State::waiting) return false;
    judge_each(bucket, lock.place,
               [&](Spot& other) { return &other == &spot ? Verdict::refuse : Verdict::stay; });
    return needs_server(settle(bucket, lock));
}

bool ParkingLot::release(const LockWord& lock) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    if (!(lock.word & LockWord::kHolders)) throw ApiError{SCI_ERR_STATE};
    // kQueued keeps the next holder off the quick path until the queue has been settled.
    const std::uint32_t state = lock.word |= LockWord::kQueued;
    lock.word -= state & LockWord::kWriter ? LockWord::kWriter : LockWord::kReader;
    return needs_server(settle(bucket, lock));
}

void ParkingLot::await_signal(Place condition, Spot& spot) {
    Bucket& bucket = bucket_of(condition);
    const std::scoped_lock guard(bucket.latch);
    append(bucket, condition, spot);
}

void ParkingLot::withdraw(Place condition, Spot& spot) {
    Bucket& bucket = bucket_of(condition);
    const std::scoped_lock guard(bucket.latch);
    judge_each(bucket, condition,
               [&](Spot& other) { return &other == &spot ? Verdict::refuse : Verdict::stay; });
}

void ParkingLot::signal(Place condition, bool all) {
    Bucket& bucket = bucket_of(condition);
    const std::scoped_lock guard(bucket.latch);
    bool more = true;
    judge_each(bucket, condition,
               [&](Spot&) { return std::exchange(more, all) ? Verdict::serve : Verdict::stop; });
}

int ParkingLot::give_token(const LockWord& lock, Access access) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    const Spot* first = first_at(bucket, lock.place);
    lock.word |= LockWord::kMayRead | (access == Access::write ? LockWord::kMayWrite : 0);
    settle(bucket, lock);
    return first ? static_cast<int>((number_of(*first) - 1) / kSpotsPerRank) : -1;
}

bool ParkingLot::recall_token(const LockWord& lock, Access keep, bool trying) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    const std::uint32_t state =
        lock.word.fetch_or(keep == Access::none ? LockWord::kAllRecalled : LockWord::kWriteRecalled);
    if (trying && LockWord::conflicts(state, keep == Access::none ? Access::write : Access::read)) {
        lock.word &= ~LockWord::kRecalled;
        return false;
    }
    // One who tries was promised no wait, so those in the queue do not go first.
    judge_each(bucket, lock.place, [&](Spot& spot) { return spot.admitted = !trying, Verdict::stay; });
    return true;
}

void ParkingLot::refuse_those_trying(const LockWord& lock) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    judge_each(bucket, lock.place, [&](Spot& spot) { return spot.trying ? Verdict::refuse : Verdict::stay; });
}

ParkingLot::Errands ParkingLot::review(const LockWord& lock) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    const Errands before = settle(bucket, lock);
    if (!before.surrender) return before;
    judge_each(bucket, lock.place, [](Spot& spot) { return spot.admitted = false, Verdict::stay; });
    lock.word &=
        ~(LockWord::kRecalled | LockWord::kMayWrite | (before.kept == Access::none ? LockWord::kMayRead : 0));
    Errands after = settle(bucket, lock);
    after.surrender = true;
    after.kept = before.kept;
    return after;
}

} // namespace yasmin::runtime
