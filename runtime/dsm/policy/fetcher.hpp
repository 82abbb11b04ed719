#pragma once

#include "runtime/dsm/policy/miss_groups.hpp"
#include "runtime/dsm/policy/replay.hpp"
#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// Requests the page that a thread has missed, with those that it is expected to miss next: in the same
/// segment by its prefetcher, and in any by the groups of earlier steps.
class Fetcher {
public:
    Fetcher(HostedSegments& segments, Replay& replay, bool groups_misses)
        : segments_(segments), replay_(replay), groups_misses_(groups_misses) {}

    void fetch(ThreadId thread, HostedSegment& segment, Prefetcher::Miss miss, Time now);
    void note_served(ThreadId thread, Time now) { groups_.note_served(thread, now); }
    void note_barrier() { groups_.note_barrier(); }

    std::uint64_t groups_requested() const { return groups_.groups_requested(); }

private:
    void request(HostedSegment& segment, LocalRank rank, Prefetcher::Miss miss);

    HostedSegments& segments_;
    Replay& replay_;
    const bool groups_misses_;
    MissGroups groups_;
};

} // namespace yasmin::runtime
