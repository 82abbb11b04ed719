#pragma once

#include "runtime/ipc/services.hpp"
#include "runtime/locks/parking_lot.hpp"
#include "runtime/memory/segment_index.hpp"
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
    bool acquire(void* address, Access access, Time deadline = kNever) {
        const LockWord lock = lock_at(address);
        if (!lock.take_quickly(access) && !wait_for(address, lock, access, deadline)) return false;
        debug_mark_locked(address);
        return true;
    }

    /// Throws a ApiError if the lock is not held.
    void release(void* address) {
        const LockWord lock = lock_at(address);
        debug_mark_unlocked(address);
        if (!lock.release_quickly() && lot().release(lock)) ask_for_review(lock);
    }

    /// Releases `mutex`, waits, and acquires it again. False if the deadline came first.
    bool await_signal(void* condition, void* mutex, Time deadline);
    void signal(void* condition, bool all);

private:
    class Reservation;

    LockWord lock_at(void* address) const {
        const Segment* segment = segment_index.find(address);
        auto& in_place = *static_cast<std::atomic<std::uint32_t>*>(address);
        if (!segment) return {in_place, false, {private_name_, reinterpret_cast<std::uintptr_t>(address)}};
        const Place place{segment->id(), segment->offset_of(address)};
        return {segment->spans_hosts() ? segment->metadata().lock_word(place.offset) : in_place,
                segment->spans_hosts(), place};
    }

    ParkingLot& lot() const { return *reinterpret_cast<ParkingLot*>(memory_.data()); }
    bool wait_for(const void* address, const LockWord& lock, Access access, Time deadline);
    void ask_for_review(const LockWord& lock);
    bool await_here(Place condition, void* mutex, Time deadline);
    bool await_at_home(Place condition, std::uint32_t home, void* mutex, Time deadline);

    Services& services_;
    const Id private_name_;
    Mapping memory_;
    Latch spots_latch_;
    std::vector<std::size_t> free_spots_;
    std::size_t spots_used_ = 0;
};

} // namespace yasmin::runtime
