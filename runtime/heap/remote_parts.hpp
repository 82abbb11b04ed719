#pragma once

#include <map>

#include "runtime/heap/heap_operation.hpp"
#include "runtime/ipc/services.hpp"
#include "runtime/memory/segment.hpp"

namespace yasmin::runtime {

/// The parts of a heap that lie on other hosts, whose servers do their bookkeeping. Small blocks are fetched
/// and given back many at a time. Offsets are within a member's part.
class RemoteParts {
public:
    RemoteParts(Services& services, const Segment& segment) : services_(services), segment_(segment) {}

    /// As run_on, but a small block that is not one ends the job only when it is given back.
    std::uint64_t run(const HeapOperation& operation, std::size_t member, std::uint64_t offset);
    /// Gives back the blocks that have been freed, or fetched and not used.
    void return_blocks();

private:
    using Offsets = std::vector<std::uint64_t>;

    struct Batch {
        Offsets blocks;
        std::size_t fetched = 0; // the next batch is as large, so at most half is fetched in vain
    };

    std::uint64_t allocate_small(std::size_t member, std::size_t size_class);
    Offsets ask(std::size_t member, const HeapOperation& operation, std::uint64_t offset);

    Services& services_;
    const Segment& segment_;
    std::mutex mutex_;                                             // held while a server is asked, too
    std::map<std::pair<std::size_t, std::size_t>, Batch> batches_; // by member and class
    std::map<std::size_t, Offsets> freed_;                         // by member
};

/// Ends the job.
[[noreturn]] void refuse_block(const void* block);

} // namespace yasmin::runtime
