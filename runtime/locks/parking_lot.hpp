#pragma once

#include "runtime/ipc/control_block.hpp"

namespace yasmin::runtime {

/// A lock as one host knows it: a word of state, and a name for its queue.
///
/// A lock that spans hosts can be taken only while the host has a token for it, which the servers pass
/// around (lock_directory.hpp). Mutexes are locks that are only ever taken for writing.
struct LockWord {
    static constexpr std::uint32_t kWriter = 1, kQueued = 2;
    static constexpr std::uint32_t kMayRead = 4, kMayWrite = 8;            // the host's token
    static constexpr std::uint32_t kWriteRecalled = 16, kAllRecalled = 32; // what another host waits for
    static constexpr std::uint32_t kKnown = 64;   // this host has used the lock, if it spans hosts
    static constexpr std::uint32_t kReader = 128; // and up: how many
    static constexpr std::uint32_t kHolders = kWriter | ~(kReader - 1);
    static constexpr std::uint32_t kRecalled = kWriteRecalled | kAllRecalled, kSlow = kQueued | kRecalled;

    std::atomic<std::uint32_t>& word;
    bool spans_hosts = false;
    Place place;

    static std::uint32_t holder(Access access) { return access == Access::write ? kWriter : kReader; }
    static bool conflicts(std::uint32_t state, Access access) {
        return state & (access == Access::write ? kHolders : kWriter);
    }
    bool has_token(std::uint32_t state, Access access) const {
        return !spans_hosts || (state & (access == Access::write ? kMayWrite : kMayRead));
    }

    /// A lock's home starts with its token. There, call this before anything else that may change the word.
    void start_at_home() const {
        std::uint32_t unused = 0;
        if (word.load(std::memory_order_relaxed) == 0)
            word.compare_exchange_strong(unused, kKnown | kMayRead | kMayWrite);
    }

    /// Takes the lock if it is free, here, and nobody waits for it.
    bool take_quickly(Access access) const {
        std::uint32_t state = word.load(std::memory_order_relaxed);
        while (!(state & kSlow) && !conflicts(state, access) && has_token(state, access)) {
            if (word.compare_exchange_weak(state, state + holder(access))) return true;
        }
        return false;
    }

    /// Releases the lock if it is held and nobody waits for it.
    bool release_quickly() const {
        std::uint32_t state = word.load(std::memory_order_relaxed);
        while (!(state & kSlow) && (state & kHolders)) {
            if (word.compare_exchange_weak(state, state - (state & kWriter ? kWriter : kReader))) return true;
        }
        return false;
    }
};

/// The queues of a host's locks and condition variables, in memory that its ranks and its server share.
/// A queue exists only while a thread waits in it, and is served in turn. All zeroes is ready to use.
class ParkingLot {
public:
    static constexpr std::size_t kSpotsPerRank = 4096;

    /// Where one thread waits.
    struct alignas(kCacheLine) Spot {
        enum class State : std::uint8_t { waiting, served, refused };

        Place place;
        std::uint32_t next = 0;
        Access need = Access::none;
        bool trying = false;   // would rather be refused than wait for a holder
        bool admitted = false; // came before the recall, so is served before the token leaves
        std::atomic<State> state{};
        EventCount event_count;
    };

    /// What the server must do about a lock.
    struct Errands {
        bool surrender = false;
        Access kept = Access::none; // after surrendering
        Access wanted = Access::none;
        bool trying = false;
    };

    static std::size_t size_for(std::size_t ranks) {
        return sizeof(ParkingLot) + ranks * kSpotsPerRank * sizeof(Spot);
    }
    Spot& spot(std::size_t local_rank, std::size_t number) {
        return spot_at(local_rank * kSpotsPerRank + number + 1);
    }

    // For ranks. Those on locks return true if the server should review the lock.
    bool enqueue(const LockWord& lock, Spot& spot, Access need, bool trying);
    /// Afterwards the spot is served or refused.
    bool withdraw(const LockWord& lock, Spot& spot);
    /// Throws a ApiError if the lock is not held.
    bool release(const LockWord& lock);

    void await_signal(Place condition, Spot& spot);
    void withdraw(Place condition, Spot& spot);
    void signal(Place condition, bool all);

    // For the server.
    /// Returns the local rank that got the lock first, or -1.
    int give_token(const LockWord& lock, Access access);
    /// False, and nothing changes, if `trying` and the lock is in use.
    bool recall_token(const LockWord& lock, Access keep, bool trying);
    void refuse_those_trying(const LockWord& lock);
    /// Gives up a recalled token that is no longer in use.
    Errands review(const LockWord& lock);

private:
    struct alignas(kCacheLine) Bucket {
        Latch latch;
        std::uint32_t first, last; // spots are numbered from 1
    };
    enum class Verdict { stay, stop, serve, refuse };

    Spot& spot_at(std::size_t number) { return reinterpret_cast<Spot*>(this + 1)[number - 1]; }
    std::uint32_t number_of(const Spot& spot) { return &spot - &spot_at(1) + 1; }
    Bucket& bucket_of(Place place) { return buckets_[PlaceHash()(place) % std::size(buckets_)]; }

    void append(Bucket& bucket, Place place, Spot& spot);
    void judge_each(Bucket& bucket, Place place, FunctionRef<Verdict(Spot&)> judge);
    Spot* first_at(Bucket& bucket, Place place);
    Errands settle(Bucket& bucket, const LockWord& lock);

    Bucket buckets_[512];
};

} // namespace yasmin::runtime
