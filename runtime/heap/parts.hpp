#pragma once

#include "runtime/heap/remote_parts.hpp"

namespace yasmin::runtime {

struct HeapBlock {
    std::byte* start = nullptr; // null if there is no room
    bool zeroed = false;
};

/// What a rank may keep for a loop over large blocks. Private memory cannot make it give that up, so all of a
/// host's ranks together keep only a small share of what the kernel allows.
std::size_t most_extra_reserve(const Services& services);

/// Whether a network adapter may hold on to the segment's pages. It would go on using one that is released.
bool may_be_pinned(Services& services, const Segment& segment);

/// A rank's way to all the arenas of a heap: under the latch on its own host, and through a server elsewhere.
/// After each use it releases what is freed beyond the arena's reserve, and ends the job at a bad free.
class Parts {
public:
    Parts(Services& services, const Segment& segment, std::size_t own_member);

    const SegmentPlan& plan() const { return segment_.plan(); }
    const Arena& own_arena() const { return own_arena_; }
    bool is_local(std::size_t arena) const { return plan().host_of_arena(arena) == services_.job.host(); }
    bool is_striped(const void* address) const { return segment_.offset_of(address) >= plan().layout.period; }
    std::uint32_t own_rank() const { return services_.job.rank; }
    /// The address of the block at an offset of an arena.
    std::byte* address_of(std::size_t arena, std::uint64_t offset) const;

    /// As run_on.
    std::uint64_t run(const HeapOperation& operation, std::size_t arena, std::uint64_t offset = 0);
    /// The same for an address in a member's part.
    std::uint64_t run_at(const HeapOperation& operation, const void* block) {
        const std::uint64_t offset = segment_.offset_of(block);
        return run(operation, offset / span_, offset % span_);
    }
    HeapBlock allocate(std::size_t member, std::size_t size, std::size_t alignment);
    /// Calls `use` with the caller's own arena, locked.
    template <class Use>
    void use_own(const Use& use) {
        use_locked(own_arena_, own_member_, use);
    }

    /// Gives back the blocks of other hosts that have been freed and, with `unused`, those fetched in vain.
    void return_blocks(bool unused);
    /// Whether any heap may have blocks to give back, and freed ones among them.
    static inline std::atomic<bool> any_to_return = false, any_freed = false;

    /// Releases the memory of a member's reserve: what is above its bound, or all.
    void release_excess(std::size_t member, bool all);
    /// Releases the memory of a host's share of an interleaved block, from its first stripe on.
    void release_share(const std::byte* stripe, std::size_t size);
    /// From now on no reserve is released, since the servers may drop the heap.
    void close() { is_closed_ = true; }
    [[noreturn]] void end_job(std::string_view reason) const;

private:
    template <class Use>
    void use_locked(Arena& arena, std::size_t number, const Use& use) {
        std::unique_lock guard(arena);
        use(arena);
        const std::uint64_t status = status_of(arena);
        guard.unlock();
        if (status != 0) act_on(status, number);
    }
    Arena local_arena(std::size_t number) const;
    void act_on(std::uint64_t status, std::size_t arena);
    [[noreturn]] void report_bad_free(std::size_t arena);

    Arena own_arena_;
    Services& services_;
    const Segment& segment_;
    const std::size_t own_member_, span_;
    RemoteParts remote_parts_;
    std::atomic<bool> is_closed_ = false;
};

} // namespace yasmin::runtime
