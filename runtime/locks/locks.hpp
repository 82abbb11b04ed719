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

    /// False if the deadline came first. Throws an ApiError if the lock's bytes cannot be those of a lock.
    [[gnu::always_inline]] bool lock(void* address, Access access, Time deadline = kNever) {
        const Segment* const segment = segment_index.find(address);
        if (!segment && !has_used_private_lock_.load(std::memory_order_relaxed)) note_private_lock(address);
        if (!word_at(segment, address).lock_quickly(access, owner_) &&
            !lock_slowly(address, access, deadline))
            return false;
        ++locks_held;
        debug_mark_locked(address);
        return true;
    }

    /// Throws an ApiError if the lock is not held, or another rank holds it for writing.
    [[gnu::always_inline]] void unlock(void* address) {
        --locks_held;
        debug_mark_unlocked(address);
        if (!word_at(address).unlock_quickly(owner_)) unlock_slowly(address);
    }

    /// Unlocks `mutex`, waits, and locks it again. False if the deadline came first. It is a cancellation
    /// point, and a thread that is cancelled there has the mutex too.
    bool await_signal(void* condition, void* mutex, Time deadline);
    void signal(void* condition, bool all);

private:
    class Reservation;

    /// By this thread. It is off if another has unlocked for it.
    [[gnu::tls_model("initial-exec")]] static inline thread_local unsigned locks_held = 0;

    [[gnu::always_inline]] LockWord word_at(void* address) const {
        return word_at(segment_index.find(address), address);
    }
    [[gnu::always_inline]] LockWord word_at(const Segment* segment, void* address) const {
        auto& in_place = *static_cast<std::atomic<std::uint32_t>*>(address);
        if (!segment) return {in_place, false, {private_name_, reinterpret_cast<std::uintptr_t>(address)}};
        const Place place{segment->id(), segment->offset_of(address)};
        return {segment->spans_hosts()
                    ? segment->metadata().lock_words()[place.offset / SegmentPlan::kLockSize]
                    : in_place,
                segment->spans_hosts(), place};
    }

    [[gnu::cold]] void note_private_lock(const void* address);
    bool lock_slowly(void* address, Access access, Time deadline);
    bool contend(const void* address, const LockWord& word, Access access, Time deadline);
    void unlock_slowly(void* address);
    /// The access that this rank may have.
    Access own_access(const LockWord& word) const;
    bool acquire(const void* address, const LockWord& word, Access access, bool trying, Time deadline);
    bool await_here(Place condition, void* mutex, Waiter::WaitOptions options);
    bool await_at_home(void* address, void* mutex, const Waiter::WaitOptions& options);

    Services& services_;
    const Id private_name_;
    const LockWord::State owner_;
    std::atomic<bool> has_used_private_lock_ = false;
    const Mapping parking_lot_;
    HostLocks host_locks_;
    Latch slots_latch_;
    std::vector<std::size_t> free_slots_;
    std::size_t slots_used_ = 0;
};

} // namespace yasmin::runtime
