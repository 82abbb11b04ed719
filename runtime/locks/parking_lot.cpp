#include "runtime/locks/parking_lot.hpp"

#include <mutex>

namespace yasmin::runtime {

using State = LockWord::State;

void ParkingLot::append(Bucket& bucket, Place place, Slot& slot) {
    slot.place = place;
    slot.next = 0;
    slot.state.store(Slot::State::waiting, std::memory_order_relaxed);
    (bucket.last ? slot_at(bucket.last).next : bucket.first) = number_of(slot);
    bucket.last = number_of(slot);
}

/// Walks one queue from its head, and takes out those that are served or withdrawn.
void ParkingLot::walk(Bucket& bucket, Place place, FunctionRef<Step(Slot&)> visit) {
    for (std::uint32_t before = 0, number = bucket.first; number != 0;) {
        Slot& slot = slot_at(number);
        const Step step = slot.place == place ? visit(slot) : Step::skip;
        if (step == Step::stop) return;
        if (step == Step::skip) {
            before = std::exchange(number, slot.next);
            continue;
        }
        number = (before ? slot_at(before).next : bucket.first) = slot.next;
        if (number == 0) bucket.last = before;
        slot.state = step == Step::serve ? Slot::State::served : Slot::State::withdrawn;
        slot.event_count.notify();
    }
}

void ParkingLot::remove(Bucket& bucket, Slot& slot) {
    bool found = false;
    walk(bucket, slot.place, [&](Slot& other) {
        if (found) return Step::stop;
        return (found = &other == &slot) ? Step::withdraw : Step::skip;
    });
}

/// While kQueued is set, the holders change only under the latch. The word changes in one step, so that the
/// server never finds the lock free between two holders.
LockWord::Change ParkingLot::serve_next(Bucket& bucket, const LockWord& lock, State leaving) {
    const State before = lock.word, staying = (before & LockWord::kHolders) - leaving;
    State coming = 0, queued = 0;
    std::size_t served = 0;
    walk(bucket, lock.place, [&](Slot& slot) {
        if (LockWord::conflicts(staying + coming, slot.need) ||
            (slot.held_back && (before & LockWord::kRevoked)))
            return queued = LockWord::kQueued, Step::stop;
        coming += LockWord::holder(slot.need);
        return ++served, Step::skip;
    });
    // Once kQueued is clear, the lock may be unlocked and its memory reused, so the word is not read again.
    const LockWord::Change change = lock.update(
        [&](State state) { return lock.handed_on((state & ~LockWord::kQueued) | queued, leaving, coming); });
    if (served > 0) walk(bucket, lock.place, [&](Slot&) { return served-- > 0 ? Step::serve : Step::stop; });
    return change;
}

LockWord::Change ParkingLot::hand_on(Bucket& bucket, const LockWord& lock, State leaving) {
    const LockWord::Change change = serve_next(bucket, lock, leaving);
    // If the token has left with that, those that were held back are next.
    if ((change.after & LockWord::kQueued) && change.touches(LockWord::kRevoked)) serve_next(bucket, lock, 0);
    return change;
}

State ParkingLot::enqueue(const LockWord& lock, Slot& slot, Access need) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    const State after = lock.update([&](State state) {
                                if (state & LockWord::kFrozen) return state;
                                return LockWord::is_free_for(state, need) ? state + LockWord::holder(need)
                                                                          : state | LockWord::kQueued;
                            })
                            .after;
    if (after & LockWord::kFrozen) return after;
    slot.need = need;
    slot.held_back = after & LockWord::kRevoked;
    after& LockWord::kQueued ? append(bucket, lock.place, slot) : slot.state.store(Slot::State::served);
    return after;
}

LockWord::Change ParkingLot::admit(const LockWord& lock, Slot& slot) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    slot.held_back = false;
    return slot.state == Slot::State::waiting ? hand_on(bucket, lock, 0) : LockWord::Change{};
}

LockWord::Change ParkingLot::withdraw(const LockWord& lock, Slot& slot) {
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    if (slot.state != Slot::State::waiting) return {};
    remove(bucket, slot);
    return hand_on(bucket, lock, 0);
}

LockWord::Change ParkingLot::unlock(const LockWord& lock, Access access) {
    const State leaving = LockWord::holder(access);
    const LockWord::Change alone = lock.update(
        [&](State state) { return state & LockWord::kQueued ? state : lock.handed_on(state, leaving, 0); });
    if (!(alone.before & LockWord::kQueued)) return alone;
    Bucket& bucket = bucket_of(lock.place);
    const std::scoped_lock guard(bucket.latch);
    return hand_on(bucket, lock, leaving);
}

void ParkingLot::await_signal(Place condition, Slot& slot) {
    Bucket& bucket = bucket_of(condition);
    const std::scoped_lock guard(bucket.latch);
    append(bucket, condition, slot);
}

void ParkingLot::withdraw(Place condition, Slot& slot) {
    Bucket& bucket = bucket_of(condition);
    const std::scoped_lock guard(bucket.latch);
    remove(bucket, slot);
}

void ParkingLot::signal(Place condition, bool all) {
    Bucket& bucket = bucket_of(condition);
    const std::scoped_lock guard(bucket.latch);
    bool more = true;
    walk(bucket, condition, [&](Slot&) { return std::exchange(more, all) ? Step::serve : Step::stop; });
}

} // namespace yasmin::runtime
