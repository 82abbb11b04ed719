#pragma once

#include "runtime/heap/remote_parts.hpp"

namespace yasmin::runtime {

/// Blocks in a segment whose parts are all of one size. Any thread of any member may use any part;
/// only a part on another host takes a message.
class Heap {
public:
    struct Block {
        std::byte* start = nullptr; // null if memory has run out
        bool zeroed = false;
    };

    Heap(Services& services, const Segment& segment, std::size_t own_member);
    Heap(const Heap&) = delete;
    ~Heap();

    const Segment& segment() const { return segment_; }
    std::size_t members() const { return segment_.layout().parts.size(); }
    std::size_t member_holding(const void* block) const { return segment_.offset_of(block) / span_; }

    /// Claims memory for the start of the caller's own part. False if the host has too little.
    bool reserve(std::size_t size) {
        const std::scoped_lock guard(own_arena_);
        return own_arena_.reserve(size);
    }

    Block allocate(std::size_t member, std::size_t size, std::size_t alignment = Arena::kAlignment);
    /// These two end the job if no block starts there.
    void free(void* block);
    std::size_t size_of(const void* block);

    /// Gives other hosts back the blocks of theirs that this rank does not use, in every heap.
    static void return_all() {
        if (any_to_return.load(std::memory_order_relaxed)) return_each();
    }

private:
    class ThreadCache;

    static void return_each();
    Block allocate_in_arena(std::size_t member, std::size_t size, std::size_t alignment);
    std::uint64_t run(const HeapOperation& operation, std::size_t member, std::uint64_t offset);
    std::uint64_t run_on_block(HeapOperation::Op op, const void* block);

    static inline std::atomic<bool> any_to_return = false;

    Services& services_;
    const Segment& segment_;
    const std::size_t own_member_, span_;
    std::byte* const own_start_;
    Arena own_arena_;
    RemoteParts remote_parts_;
};

} // namespace yasmin::runtime
