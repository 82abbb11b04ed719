// What a host's ranks and server record, and its profiler reads. It lives in a memory file of a fixed size,
// starts as zeroes, and outlasts a process that is killed.
#pragma once

#include <array>
#include <atomic>

#include "runtime/profile/activity.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::profile {

using runtime::Clock;
using runtime::Duration;
using runtime::Id;
using runtime::Place;
using runtime::Time;

/// Instructions, innermost first, of which one should be the program's own. The rest are 0.
using Stack = std::array<std::uintptr_t, 5>;

constexpr std::uint32_t kNoRank = -1;

/// From one writer to one reader. The writer never waits: what finds no room is counted and dropped.
template <class Item, std::size_t capacity>
class Ring {
public:
    void push(const Item& item) {
        const std::uint64_t next = pushed_.load(std::memory_order_relaxed);
        if (next - taken_.load(std::memory_order_acquire) >= capacity) return void(++dropped_);
        items_[next % capacity] = item;
        pushed_.store(next + 1, std::memory_order_release);
    }

    void drain(const auto& take) {
        const std::uint64_t end = pushed_.load(std::memory_order_acquire);
        for (std::uint64_t next = taken_; next < end && end - next <= capacity; ++next)
            take(items_[next % capacity]);
        taken_.store(end, std::memory_order_release);
    }

    std::uint64_t dropped() const { return dropped_; }

private:
    std::atomic<std::uint64_t> pushed_, dropped_;
    alignas(runtime::kCacheLine) std::atomic<std::uint64_t> taken_;
    alignas(runtime::kCacheLine) Item items_[capacity];
};

struct Counter {
    void add(std::uint64_t more_bytes, Duration time) {
        count.fetch_add(1, std::memory_order_relaxed);
        if (more_bytes) bytes.fetch_add(more_bytes, std::memory_order_relaxed);
        if (time.count()) nanoseconds.fetch_add(time.count(), std::memory_order_relaxed);
    }

    std::atomic<std::uint64_t> count, bytes, nanoseconds;
};

/// A wait or a transfer of a rank's.
struct Call {
    Activity activity{};
    float weight = 1; // how many such calls this one stands for
    Place subject;    // a lock, or only a segment or a group
    std::uint64_t bytes = 0;
    Time start{};
    Duration time{};
    Stack stack{};
};

struct NewSegment {
    Id id = 0;
    std::uint64_t base = 0, size = 0;
    int kind = 0;
    bool is_heap = false;
    Stack stack{};
};

/// A fault that has been served, or bytes that have come from another host.
struct PageEvent {
    bool is_fault = false, writes = false;
    std::uint32_t local_rank = 0, home = kNoRank;
    Place place; // the segment is 0 for bytes that belong to several
    std::uint64_t bytes = 0;
    Time start{};
    Duration time{};
    Stack stack{}; // for a sample of the faults
};

/// Which parts of a page a host changed while it could write. A part is a byte where pages have 4 KiB.
struct PageChange {
    static constexpr std::size_t kParts = 4096;

    Place page;
    std::array<unsigned char, kParts / 8> parts{};
};

/// The part of a fault, or of a wait for a lock, that a rank spent waiting for its host's turn.
struct TurnWait {
    std::uint32_t local_rank = 0;
    Id segment = 0;
    Duration time{};
};

struct CodeRange {
    bool contains(std::uintptr_t address) const { return address >= start && address < end; }

    std::uintptr_t start = 0, end = 0;
};

struct alignas(runtime::kCacheLine) RankTrace {
    /// One-sided traffic: a counter for each rank of the job.
    Counter* peers() { return reinterpret_cast<Counter*>(this + 1); }
    Counter& total(Activity activity) { return totals[static_cast<std::size_t>(activity)]; }

    std::atomic<int> process;        // as the server numbers it
    std::atomic<int> refused_server; // its process id, if it may not look at this rank
    CodeRange c_library, runtime_library;
    std::atomic<Time> started, finished;
    /// Where the program called a function of ours that is copying for it.
    std::atomic<std::uintptr_t> caller;

    /// A wait that has lasted a while and is not over.
    enum State : std::uint32_t { kNone, kClaimed, kPublished };
    std::atomic<State> open_state;
    Call open_call;

    Counter totals[kActivities];
    Ring<NewSegment, 128> segments;
    Ring<Call, 2048> calls;
};

struct alignas(runtime::kCacheLine) TraceBuffer {
    static std::size_t size_for(std::size_t local_ranks, std::size_t job_size) {
        return sizeof(TraceBuffer) +
               local_ranks *
                   (sizeof(RankTrace) + runtime::round_up(job_size * sizeof(Counter), alignof(TraceBuffer)));
    }
    RankTrace& rank(std::size_t local, std::size_t job_size) {
        return *reinterpret_cast<RankTrace*>(reinterpret_cast<std::byte*>(this) + size_for(local, job_size));
    }

    /// The origin of time: about the same moment on every host.
    std::atomic<Time> origin;
    /// Set, after its reason, when the job ends before its time.
    std::atomic<bool> ending;
    std::array<char, 256> reason;

    Ring<PageEvent, 16384> pages;
    Ring<PageChange, 512> changes;
    Ring<TurnWait, 1024> turn_waits;
};

} // namespace yasmin::profile
