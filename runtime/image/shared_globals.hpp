// Turns the pages of a program's global variables into shared memory, keeping their addresses. The contents
// are saved in a memory file, and a segment's memory takes the place of the pages for the life of the
// process. A forked child gets a private copy, unless the segment is paged across hosts.
//
// Both calls are collective over the job.
#pragma once

#include "runtime/image/executable.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::runtime {

/// Every rank's globals, one after another in an explicit segment.
struct SymmetricGlobals {
    OwnedSegment* segment = nullptr;
    /// From one rank's to the next. Each has its ranges of pages in order, with no gap between them.
    std::size_t stride = 0;
};

/// As OpenSHMEM has them: each rank keeps its own contents, which the others can reach.
SymmetricGlobals share_symmetric_globals(Runtime& runtime, std::span<const AddressRange> pages);

/// As threads have them: all ranks get one copy, with rank 0's contents, in segments of this kind. The pages
/// must be the same in all, and no other thread may use them meanwhile.
void share_common_globals(Runtime& runtime, std::span<const AddressRange> pages, int kind);

/// A request for a sparse segment of the world, all of whose bytes have rank 0 as their home.
Segments::Request request_at_rank_zero(const Runtime& runtime, int kind, std::size_t size);

/// For a segment that a program takes for its private memory: what a forked child writes there does not reach
/// the ranks. `file` is the segment's. One that spans hosts the child does not get at all.
void copy_on_fork(const Segment& segment, Fd file);

} // namespace yasmin::runtime
