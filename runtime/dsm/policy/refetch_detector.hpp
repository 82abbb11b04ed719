#pragma once

#include "runtime/dsm/page_table.hpp"

namespace yasmin::runtime {

/// Tells a working set that exceeds the cache from a scan through more than the cache. It counts the
/// evictions of a sample of the pages. Writing an array and reading it back evicts a page twice at most.
class RefetchDetector {
public:
    /// For a cache of at most so many pages.
    explicit RefetchDetector(std::size_t cache_pages);

    /// `cache_pages` is the cache's present size.
    void note_eviction(Id segment, Run pages, std::size_t cache_pages);
    /// Call about once a second, so that rare refetches do not add up.
    void on_tick() { refetches_ -= divide_up(refetches_, 32); }

    /// Once true, it stays so.
    bool are_many() const { return are_many_; }

private:
    struct Mark {
        std::uint16_t tag : 14, evictions : 2;
    };

    const std::uint64_t sampling_; // one page in so many, a power of two
    std::vector<Mark> marks_;      // by hash; empty until needed
    std::size_t refetches_ = 0;    // of sampled pages that were evicted twice before
    bool are_many_ = false;
};

} // namespace yasmin::runtime
