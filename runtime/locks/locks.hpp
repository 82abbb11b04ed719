#pragma once

#include "runtime/ipc/services.hpp"
#include "runtime/locks/host_locks.hpp"
#include "runtime/memory/segment_index.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/debug_state.hpp"

namespace yasmin::runtime {

/// A rank's locks and condition variables. Each is named by an address, aligned to 8, in memory of any kind.
/// Private memory serves the rank's own threads.
class Locks {
public:
    /// The deadline of one who only tries.
    static constexpr Time kAtOnce = Time::min();

    explicit Locks(Services& services);

    /// False if the deadline came first.
    bool lock(void* address, Access access, Time deadline = kNever) {
        const LockWord word = word_at(address);
        if (!word.lock_quickly(access) && !lock_slowly(address, word, access, deadline)) return false;
        debug_mark_locked(address);
        return true;
    }

    /// Throws an ApiError if the lock is not held.
    void unlock(void* address) {
        const LockWord word = word_at(address);
        debug_mark_unlocked(address);
        if (!word.unlock_quickly() && !host_locks_.unlock(word)) throw ApiError{SCI_ERR_STATE};
    }

    /// Unlocks `mutex`, waits, and locks it again. False if the deadline came first. It is a cancellation
    /// point, and a thread that is cancelled there has the mutex too.
    bool await_signal(void* condition, void* mutex, Time deadline);
    void signal(void* condition, bool all);

private:
    class Reservation;

    LockWord word_at(void* address) const {
        const Segment* segment = segment_index.find(address);
        auto& in_place = *static_cast<std::atomic<std::uint32_t>*>(address);
        if (!segment) return {in_place, false, {private_name_, reinterpret_cast<std::uintptr_t>(address)}};
        const Place place{segment->id(), segment->offset_of(address)};
        return {segment->spans_hosts()
                    ? segment->metadata().lock_words()[place.offset / SegmentPlan::kLockSize]
                    : in_place,
                segment->spans_hosts(), place};
    }

    bool lock_slowly(const void* address, const LockWord& word, Access access, Time deadline);
    bool acquire(const void* address, const LockWord& word, Access access, bool trying, Time deadline);
    bool await_here(Place condition, void* mutex, Time deadline);
    bool await_at_home(Place condition, Host home, void* mutex, Time deadline);

    Services& services_;
    const Id private_name_;
    const Mapping parking_lot_;
    HostLocks host_locks_;
    Latch slots_latch_;
    std::vector<std::size_t> free_slots_;
    std::size_t slots_used_ = 0;
};

} // namespace yasmin::runtime
