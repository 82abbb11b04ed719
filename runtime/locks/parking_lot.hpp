#pragma once

#include "runtime/dsm/locks/lock_word.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

/// The queues of a host's locks and condition variables, in memory that its ranks share and that its server
/// never touches. A queue exists only while a thread waits in it, and is served in turn. All zeroes is ready
/// to use.
class ParkingLot {
public:
    static constexpr std::size_t kSlotsPerRank = 4096;

    /// Where one thread waits.
    struct alignas(kCacheLine) Slot {
        enum class State : std::uint8_t { waiting, served, withdrawn };

        Place place;
        std::uint32_t next = 0;
        Access need = Access::none;
        bool held_back = false; // came during a revocation, so is not served before the token has left
        std::atomic<State> state{};
        EventCount event_count;
    };

    static std::size_t size_for(std::size_t ranks) {
        return sizeof(ParkingLot) + ranks * kSlotsPerRank * sizeof(Slot);
    }
    Slot& slot(std::size_t local_rank, std::size_t number) {
        return slot_at(local_rank * kSlotsPerRank + number + 1);
    }

    /// Takes the lock among this host's threads, or else queues for it: the slot is then served or waiting.
    /// Nothing is done if the word is frozen. Returns the word's new state.
    LockWord::State enqueue(const LockWord& lock, Slot& slot, Access need);
    /// For a slot that was held back, once that revocation has ended or been cancelled.
    LockWord::Change admit(const LockWord& lock, Slot& slot);
    /// Afterwards the slot is served or withdrawn.
    LockWord::Change withdraw(const LockWord& lock, Slot& slot);
    /// For a holder with this access. Hands the lock to those who can have it next.
    LockWord::Change unlock(const LockWord& lock, Access access);

    void await_signal(Place condition, Slot& slot);
    void withdraw(Place condition, Slot& slot);
    void signal(Place condition, bool all);

private:
    struct alignas(kCacheLine) Bucket {
        Latch latch;
        std::uint32_t first, last; // slots are numbered from 1
    };
    enum class Step { skip, stop, serve, withdraw };

    Slot& slot_at(std::size_t number) { return reinterpret_cast<Slot*>(this + 1)[number - 1]; }
    std::uint32_t number_of(const Slot& slot) { return &slot - &slot_at(1) + 1; }
    Bucket& bucket_of(Place place) { return buckets_[PlaceHash()(place) % std::size(buckets_)]; }

    // These need the bucket's latch.
    void append(Bucket& bucket, Place place, Slot& slot);
    void walk(Bucket& bucket, Place place, FunctionRef<Step(Slot&)> visit);
    void remove(Bucket& bucket, Slot& slot);
    LockWord::Change serve_next(Bucket& bucket, const LockWord& lock, LockWord::State leaving);
    LockWord::Change hand_on(Bucket& bucket, const LockWord& lock, LockWord::State leaving);

    Bucket buckets_[4096];
};

} // namespace yasmin::runtime
