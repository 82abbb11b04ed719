#pragma once

#include <unordered_map>

#include "runtime/dsm/page_table.hpp"
#include "runtime/dsm/policy/short_walks.hpp"
#include "runtime/memory/segment_plan.hpp"

namespace yasmin::runtime {

/// Finds sequential and strided walks among the faults on a segment, and says what to fetch ahead of them.
/// A walk is trusted about as far as it has already gone, so at most half of what is fetched is wasted.
/// A walk that starts again, as over the boundary of a stencil, is expected to go as far as last time.
class Prefetcher {
public:
    struct Miss {
        std::uint64_t offset = 0; // in bytes
        Access need = Access::read;
        bool was_requested = false;
    };

    /// Is at most `widest` pages ahead.
    Prefetcher(std::size_t page_size, std::size_t widest) : page_size_(page_size) { set_widest(widest); }

    void set_widest(std::size_t widest) { widest_ = std::max<std::int64_t>(widest, 1); }

    /// Notes a fault, and calls `fetch` for the pages within `bounds` that should follow it. False if it
    /// belongs to no walk.
    bool note(Miss miss, Run bounds, FunctionRef<void(Run)> fetch);

private:
    struct Walk {
        Access need = Access::none;
        std::int64_t first = 0;  // a page
        std::int64_t last = 0;   // in bytes, as is the stride: a matrix's rows need not be whole pages
        std::int64_t stride = 0; // of the last step, until it has been seen twice
        std::int64_t window = 1; // in strides, from `last` on
        std::uint64_t used = 0;
        int repeats = 0;
    };

    std::int64_t page_of(std::int64_t offset) const { return offset / page_size_; }
    std::int64_t steps_to(const Walk& walk, std::int64_t page) const;
    bool confirm(Walk& walk, std::int64_t offset) const;
    Walk& walk_for(Miss miss);

    const std::int64_t page_size_;
    std::int64_t widest_ = 1;
    std::array<Walk, 16> walks_{};
    std::uint64_t faults_ = 0;
};

/// Finds blocks of pages that are read all over, as a tree or a hash table is. A page costs about ten times
/// as much alone as in a run, so a block is fetched whole once its misses have cost as much as that does.
class ScatterDetector {
public:
    static constexpr std::uint64_t kBlock = 64;

    /// Notes a read that missed, and returns what to fetch, which is mostly nothing.
    Run note(std::uint64_t page, Run bounds);

private:
    struct Block {
        std::uint64_t missed = 0; // a bit for each page
        bool fetched = false;
    };

    std::unordered_map<std::uint64_t, Block> blocks_;
};

/// Decides what to fetch beside each page that a rank misses in one segment.
class SegmentPrefetcher {
public:
    /// Both must outlive it. The cache's size may change.
    SegmentPrefetcher(const SegmentPlan& plan, const std::size_t& cache_pages)
        : plan_(plan), cache_pages_(cache_pages), farthest_(kFarthestAhead / page_size()) {}

    void note(std::uint32_t rank, Prefetcher::Miss miss, FunctionRef<void(Run)> fetch);

private:
    static constexpr std::size_t kFarthestAhead = 2 << 20;

    struct Walks {
        Prefetcher long_ones;
        TileDetector tiles;
    };

    Run bounds_around(std::uint64_t page) const;

    const SegmentPlan& plan_;
    const std::size_t& cache_pages_;
    const std::size_t farthest_; // in pages
    std::unordered_map<std::uint32_t, Walks> by_rank_;
    StreamDetector streams_;
    ScatterDetector scatter_;
};

} // namespace yasmin::runtime
