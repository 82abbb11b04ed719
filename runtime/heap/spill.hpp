#pragma once

#include <deque>

#include "runtime/heap/interleaved_blocks.hpp"

namespace yasmin::runtime {

/// Finds a place for a block whose first choice of home has no room.
class Spill {
public:
    /// Releases the reserves of all heaps on a host, or with kNoHost on all.
    using Release = void (*)(Host);

    Spill(Parts& parts, InterleavedBlocks& interleaved, std::size_t own_member, Release release)
        : parts_(parts),
          interleaved_(interleaved),
          own_member_(own_member),
          release_(release),
          next_(own_member + 1) {}

    /// For a block that the caller's own part has just refused. Null if the whole heap has no room.
    HeapBlock allocate(std::size_t size, std::size_t alignment);
    /// Call for each block that could have spilled, wherever it lies.
    void note(const std::byte* block, std::size_t size) {
        if (size >= Layout::kStripe && block && interleaved_.row() > 0) remember(block, size);
    }

private:
    struct Large {
        const std::byte* block;
        std::size_t size;
        const std::byte* predecessor = nullptr; // of half the size, and in use when this was allocated
    };

    HeapBlock allocate_elsewhere(std::size_t size, std::size_t alignment);
    HeapBlock allocate_interleaved(std::size_t size, std::size_t alignment);
    void remember(const std::byte* block, std::size_t size);
    bool is_in_use(const std::byte* block, std::size_t size);
    std::optional<Large> half_in_use(std::size_t size);
    std::byte* allocate_double(std::size_t size, std::size_t alignment);

    Parts& parts_;
    InterleavedBlocks& interleaved_;
    const std::size_t own_member_;
    const Release release_;
    std::atomic<std::size_t> next_; // the member to try first, modulo their number
    std::atomic<std::int64_t>
        until_release_{}; // bytes to spill before the own host is asked to make room again
    std::mutex mutex_;
    std::deque<Large> latest_; // newest first
};

} // namespace yasmin::runtime
