#pragma once

#include <map>

#include "runtime/heap/heap_operation.hpp"
#include "runtime/ipc/services.hpp"
#include "runtime/memory/segment.hpp"

namespace yasmin::runtime {

/// Has servers run operations on a heap's arenas. Small blocks are fetched and given back many at a time.
/// Offsets are within an arena.
class RemoteParts {
public:
    struct Outcome {
        std::uint64_t result = 0, status = 0;
    };

    RemoteParts(Services& services, const Segment& segment) : services_(services), segment_(segment) {}

    /// As run_on, but a bad free of a small block shows only when that is given back.
    Outcome run(const HeapOperation& operation, std::size_t arena, std::uint64_t offset);
    /// Gives back the blocks that have been freed and, with `unused`, those fetched in vain. Returns each
    /// arena's status.
    std::map<std::size_t, std::uint64_t> return_blocks(bool unused);
    /// For the two operations that release memory.
    void release(const HeapOperation& operation, std::size_t arena, std::uint64_t offset);

private:
    using Offsets = std::vector<std::uint64_t>;

    struct Batch {
        Offsets blocks;
        std::size_t fetched = 0; // the next batch is as large, so at most half is fetched in vain
    };

    Outcome allocate_small(std::size_t arena, std::size_t size_class);
    std::uint64_t ask(std::size_t arena, const HeapOperation& operation, std::uint64_t offset,
                      std::span<std::uint64_t> results, const Offsets& freed);
    Offsets take_freed(std::size_t arena);

    Services& services_;
    const Segment& segment_;
    std::mutex mutex_;                                             // held while a server is asked, too
    std::map<std::pair<std::size_t, std::size_t>, Batch> batches_; // by arena and class
    std::map<std::size_t, Offsets> freed_;                         // by arena
};

} // namespace yasmin::runtime
