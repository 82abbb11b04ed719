// Detectors for walks that are too short, or too many, for a Prefetcher to gain from.
#pragma once

#include <unordered_map>

#include "runtime/dsm/page_table.hpp"

namespace yasmin::runtime {

/// Follows thousands of sequential walks at once, as when a sort fills its buckets. Each is trusted half as
/// far as it has gone.
class StreamDetector {
public:
    /// Notes a miss, and returns what to fetch after it.
    Run note(std::uint64_t page, Access need, Run bounds);

private:
    struct Stream {
        std::uint64_t length = 0;
        Access need = Access::none;
    };

    std::unordered_map<std::uint64_t, Stream> streams_; // by the page that each will miss next
};

/// Finds walks over a tile of a matrix, whose rows are a few pages long and start a fixed number of bytes
/// apart. It fetches ever more rows ahead, and of each what was requested for the last one that was missed.
class TileDetector {
public:
    /// If the miss starts a row of a tile, fetches at most `widest` pages within `bounds` and returns true.
    bool follow(std::uint64_t offset, Access need, bool was_requested, Run bounds, std::uint64_t widest,
                FunctionRef<void(Run)> fetch);
    /// Notes any other miss, for which the pages up to `end` have been requested.
    void note(std::uint64_t offset, Access need, std::uint64_t end);

private:
    struct Tile {
        Access need = Access::none;
        std::uint64_t start = 0,
                      stride = 0; // in bytes: of the last row that was missed, and from the one before
        std::uint64_t width = 0;  // in pages
        std::uint64_t rows = 1;   // that have been requested, from that one on
        std::uint64_t used = 0;
    };

    std::array<Tile, 16> tiles_{};
    std::uint64_t misses_ = 0;
};

} // namespace yasmin::runtime
