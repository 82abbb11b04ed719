#pragma once

#include "runtime/heap/spill.hpp"
#include "runtime/heap/thread_cache.hpp"

namespace yasmin::runtime {

/// Blocks in a segment whose parts are all of one size. Any thread of any member may use any part;
/// only a part on another host takes a message.
///
/// A `home` is a member, counted modulo their number, or SCI_HOME_ANY or SCI_HOME_INTERLEAVED.
class Heap {
public:
    using Block = HeapBlock;

    Heap(Services& services, const Segment& segment, std::size_t own_member);
    Heap(const Heap&) = delete;
    ~Heap();

    const Segment& segment() const { return segment_; }
    std::size_t members() const { return segment_.layout().parts.size(); }
    int home_of(const void* block) const;
    bool is_own(const void* block) const { return own_offset_of(block) < span_; }

    /// Claims memory for the caller's own part. False if the host has too little.
    bool reserve(std::size_t size);

    /// Null unless the thread's cache has such a block.
    std::byte* take_cached(int home, std::size_t size) const {
        if (cached_heap != id_ || size > ThreadCache::kLargest ||
            (home != own_member_ && home != SCI_HOME_ANY))
            return nullptr;
        return cache->take(ThreadCache::class_for(size));
    }
    /// Null if memory has run out. `alignment` is a power of two, and at least Arena::kAlignment.
    Block allocate(int home, std::size_t size, std::size_t alignment = Arena::kAlignment);
    /// Tells the user why `allocate` has failed.
    void report_no_memory(int home, std::size_t size) const;

    /// Frees the block, which may be any address, if the thread's cache can take it.
    bool free_cached(void* block) const {
        const std::uint64_t offset = own_offset_of(block);
        if (cached_heap != id_ || offset >= span_) return false;
        const std::size_t size_class = parts_.own_arena().class_at(offset);
        if (size_class >= ThreadCache::kClasses || cache->count(size_class) == ThreadCache::kRoom)
            return false;
        Arena::Mark* const mark = parts_.own_arena().mark_in_use(offset, size_class);
        if (mark) cache->keep(size_class, static_cast<std::byte*>(block), *mark);
        return mark != nullptr;
    }
    /// These two take an address in the segment, and end the job unless a block in use starts there.
    void free(void* block);
    std::size_t size_of(const void* block);

    /// Call before the barrier after which servers may drop the heap.
    void close();

    /// Gives other hosts back the blocks of theirs that this rank does not use, in every heap.
    static void return_all() {
        if (Parts::any_to_return.load(std::memory_order_relaxed)) return_each(true);
    }
    /// Only those that it has freed, so that a second free of one is found before the block is used again.
    static void return_freed() {
        if (Parts::any_freed.load(std::memory_order_relaxed)) return_each(false);
    }
    /// For a host whose budget is short, or kNoHost for all: releases what this rank's heaps keep in reserve
    /// there.
    static void release_reserves(Host host);
    /// After the job's last barrier: ends the job if simultaneous frees of a block have gone unnoticed.
    static void check_all();

private:
    class CacheOwner;

    static void return_each(bool unused);
    std::uint64_t own_offset_of(const void* block) const {
        return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(own_start_);
    }
    std::size_t member_of(int home) const;
    Block allocate_own(std::size_t size, std::size_t alignment);
    void free_own(void* block);
    void evict(std::size_t size_class, std::uint32_t keep);

    // The calling thread's cache, and the one heap that it serves at a time.
    [[gnu::tls_model("initial-exec")]] static inline thread_local ThreadCache* cache = nullptr;
    [[gnu::tls_model("initial-exec")]] static inline thread_local Id cached_heap = 0;

    const Id id_;
    const int own_member_;
    const std::size_t span_;
    std::byte* const own_start_;
    Services& services_;
    const Segment& segment_;
    Parts parts_;
    InterleavedBlocks interleaved_{parts_};
    Spill spill_;
};

} // namespace yasmin::runtime
