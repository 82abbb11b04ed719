#pragma once

#include <deque>

#include "runtime/dsm/segments.hpp"
#include "runtime/dsm/timers.hpp"

namespace yasmin::runtime {

/// Fetches what ranks have said that they will need. One window of pages is under way at a time, so that a
/// miss never waits behind more than that.
class PrefetchHints {
public:
    /// The cache's size may change.
    PrefetchHints(Timers& timers, HostedSegments& segments, const std::size_t& cache_pages)
        : timers_(timers),
          segments_(segments),
          cache_pages_(cache_pages),
          timer_(timers, [this] { advance(); }) {}

    /// Leaves out what lies past the segment's end, or would push the rest out of the cache.
    void take(const msg::Prefetch& hint);
    /// Call before the segment is erased.
    void forget(Id segment);

    std::uint64_t pages_hinted() const { return pages_hinted_; }

private:
    struct Hint {
        Id segment;
        Run pages; // not yet requested
        Access need;
    };

    void advance();
    void advance_soon();

    Timers& timers_;
    HostedSegments& segments_;
    const std::size_t& cache_pages_;
    Timer timer_;
    std::deque<Hint> hints_;
    std::optional<Id> awaited_; // the segment in which the last window ends
    std::uint64_t pages_hinted_ = 0;
};

} // namespace yasmin::runtime
