#pragma once

#include "runtime/dsm/page_table.hpp"

namespace yasmin::runtime {

/// Tells a working set that exceeds the cache from a scan through more than the cache. It counts the
/// evictions of a sample of the pages. A page may be evicted once when an array is written, and once more
/// for each rank that reads it back.
class RefetchDetector {
public:
    /// For a cache of at most so many pages, which so many ranks share.
    RefetchDetector(std::size_t cache_pages, std::size_t ranks);

    /// `cache_pages` is the cache's present size.
    void note_eviction(Id segment, Run pages, std::size_t cache_pages);
    /// Call about once a second, so that rare refetches do not add up.
    void on_tick() { refetches_ -= divide_up(refetches_, 32); }

    /// Once true, it stays so.
    bool are_many() const { return are_many_; }

private:
    struct Mark {
        std::uint16_t tag : 13, evictions : 3;
    };

    const std::uint64_t sampling_; // one page in so many, a power of two
    const unsigned harmless_evictions_;
    std::vector<Mark> marks_;   // by hash; empty until needed
    std::size_t refetches_ = 0; // of sampled pages beyond those
    bool are_many_ = false;
};

} // namespace yasmin::runtime
