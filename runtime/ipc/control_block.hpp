#pragma once

#include <sched.h>

#include "base/debug_state.hpp"
#include "base/oom_watch.hpp"
#include "runtime/dsm/wire.hpp"
#include "runtime/dsm/write_epoch.hpp"
#include "runtime/ipc/budget.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

/// Names of the memory files that every job has. Those of groups and segments are far larger.
constexpr Id kControlBlockId = 0, kParkingLotId = 1, kWorldId = 2, kProfileId = 3, kPostRingsId = 4;

/// What a host's ranks and their server all see. It lives in a memory file, and starts as zeroes.
struct ControlBlock {
    static std::size_t size_for(std::size_t ranks) { return sizeof(ControlBlock) + ranks * sizeof(Rank); }

    /// What a rank's waiting threads sleep on.
    EventCount& event_count(std::size_t local_rank) { return ranks()[local_rank].event_count; }
    std::atomic<WorldCall>& world_call(std::size_t local_rank) { return ranks()[local_rank].world_call; }
    RemoteWaits& remote_waits(std::size_t local_rank) { return ranks()[local_rank].remote_waits; }
    /// Pieces of batches of posted calls that the rank has still to take.
    std::atomic<std::uint32_t>& posts_arrived(std::size_t local_rank) {
        return ranks()[local_rank].posts_arrived;
    }
    /// What threads sleep on that wait for a token to come or go.
    EventCount& token_event(Place lock) {
        return token_events_[PlaceHash()(lock) % std::size(token_events_)];
    }

    /// Adds the processors that the caller may run on to those of the host's ranks.
    void add_own_processors();
    cpu_set_t processors() const;
    std::size_t processor_count() const;

    Budget budget;
    Latch no_memory_latch;
    std::atomic<bool> no_memory_reported;
    /// Kept by the server, so that the first rank to notice its death can tell the cause.
    OomKills oom_kills;
    std::atomic<bool> death_noticed;
    /// Segments that a rank of this host has retired, and that still count against the budget.
    std::atomic<std::size_t> retired_segments;
    /// Set before the server hangs up on its ranks. The first to clear `reason_unprinted` prints the reason.
    AbortReason abort_reason;
    std::atomic<bool> ended, reason_unprinted;
    /// The deadlock detector's latest wave.
    std::atomic<std::uint64_t> wave;
    /// A rank of this host has taken it upon itself to warn of a lock in private memory.
    std::atomic<bool> private_lock_seen;
    alignas(kCacheLine) WriteEpoch write_epoch;
    /// Collective calls that span hosts, and that all of this host's members have entered.
    alignas(kCacheLine) std::atomic<std::uint64_t> barriers_entered;
    /// The server wants a message when that count has reached this one, unless it is 0.
    std::atomic<std::uint64_t> barrier_awaited;
    /// Threads of ranks that sleep in the library, and so leave their processor idle.
    alignas(kCacheLine) std::atomic<std::uint32_t> sleepers;
    /// The server is using such a processor, and needs one more turn to notice that it is wanted back.
    std::atomic<bool> server_borrows;

private:
    struct Rank {
        alignas(2 * kCacheLine) EventCount event_count;
        std::atomic<std::uint32_t> posts_arrived;
        alignas(2 *
                kCacheLine) std::atomic<WorldCall> world_call; // apart, as others read the event count often
        RemoteWaits remote_waits;
    };
    Rank* ranks() { return reinterpret_cast<Rank*>(this + 1); }

    alignas(Rank) std::atomic<std::uint64_t> processor_bits_[CPU_SETSIZE / 64];
    EventCount token_events_[256];
};

} // namespace yasmin::runtime
