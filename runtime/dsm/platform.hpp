// The engine's actions: all that it does to the world. The server carries them out with system calls, and
// the simulation in memory. None of them may wait for a rank's thread, or call back into the engine.
#pragma once

#include <atomic>
#include <optional>

#include "runtime/dsm/wire.hpp"
#include "runtime/memory/page_access.hpp"
#include "runtime/memory/segment_plan.hpp"

namespace yasmin::runtime {

/// A rank's number among those of its host.
using LocalRank = std::uint32_t;

/// With its rank, since ranks in containers of their own number their threads alike.
struct ThreadId {
    LocalRank rank = 0;
    int thread = 0;

    auto operator<=>(const ThreadId&) const = default;
};

/// A host's one copy of a segment, with the rights that its ranks have to it. Offsets are in the segment.
class SegmentMemory {
public:
    /// Runs one operation on the block at an offset of a part, and gives its result.
    using HeapCall = FunctionRef<std::uint64_t(const msg::HeapOperation&, std::uint64_t offset)>;

    virtual ~SegmentMemory() = default;

    /// Empty `contents` stand for zeroes. The pages are present afterwards, even if every rank has died.
    virtual void install(Run pages, Bytes contents, Access access) = 0;
    /// On return, no store to the pages is under way or can begin.
    virtual void write_protect(Run pages) = 0;
    /// The host may write to these pages, which are present. Saves the ranks a fault for them, if it can.
    virtual void allow_writes(Run pages) = 0;
    /// In an explicit segment, the pages then read as zeroes.
    virtual void remove(Run pages) = 0;
    /// Pages that arrive from now on are mapped into this rank at once; others map them on first use. Does
    /// nothing if the rank has not mapped the segment.
    virtual void favour(LocalRank rank) = 0;
    /// Lets the thread go on. The host holds all of `pages`, which include the fault, with `access`.
    virtual void resume(LocalRank rank, const Fault& fault, Run pages, Access access) = 0;

    /// These three are for pages that are present, whatever the ranks' rights.
    virtual void read(std::uint64_t offset, std::span<std::byte> to) const = 0;
    virtual void write(std::uint64_t offset, Bytes from) = 0;
    virtual std::byte* data() = 0;

    /// A word for each place where a lock could lie.
    virtual std::atomic<std::uint32_t>* lock_words() = 0;
    /// Frees the memory of one page of those, which then reads as zeroes.
    virtual void clear_lock_words(std::uint64_t page) = 0;
    /// A word for each page.
    virtual std::atomic<std::uint32_t>* page_tokens() = 0;

    /// Calls `use` with an arena of the heap to itself, on behalf of `rank`. False if a rank is using that
    /// arena.
    virtual bool try_heap(std::size_t arena, Node rank, FunctionRef<void(HeapCall)> use) = 0;
};

/// A page or a lock that a thread has waited long for.
struct LongWait {
    ThreadId thread; // only the rank, for a lock
    Place place;     // the start of a page, or a lock
    bool is_lock = false;
    Access need = Access::none;
    Host home = kNoHost;
    Host holder = kNoHost; // until the home has answered
};

class Platform {
public:
    virtual ~Platform() = default;

    /// Queues a message, and returns where to write its payload before the next call. The message leaves no
    /// earlier than the next `send_queued`, or the engine's return.
    virtual std::byte* compose(Node to, const Message& message) = 0;
    /// A hint that what is queued may leave now, if it is much.
    virtual void send_queued() = 0;
    /// Bytes for the node that it has not taken yet.
    virtual std::size_t backlog(Node node) const = 0;

    /// Frees a retired segment's memory. The engine has forgotten it.
    virtual void reclaim(Id segment) = 0;

    /// Wakes the threads that wait for the lock's word to change.
    virtual void wake_lock_waiters(Place lock) = 0;

    /// The thread sleeps at a fault, and `wake_delay` will be asked about it.
    virtual void watch_thread(ThreadId thread) = 0;
    /// How long it waited for a processor after it was resumed; nothing while it still waits.
    virtual std::optional<Duration> wake_delay(ThreadId thread) = 0;
    virtual void forget_thread(ThreadId thread) = 0;

    /// Replaces what stack traces say of this host's waits.
    virtual void show_waits(std::span<const LongWait> waits) = 0;
    /// For the profiler: so many bytes of pages or diffs have come. The segment is 0 if they are of several.
    virtual void note_arrival(Id segment, std::uint64_t page, std::size_t bytes) = 0;
    /// Likewise: a rank's miss in the segment has waited so long for this host's turn.
    virtual void note_turn_wait(LocalRank rank, Id segment, Duration time) = 0;
};

} // namespace yasmin::runtime
