// What a rank's runtime keeps in its own memory for whoever asks why it has crashed.
#pragma once

#include <cstdint>

namespace yasmin {

/// A rank's segments and heaps, and those that it has destroyed last. Starts as zeroes. A table that is full
/// leaves things out, and the reader then knows less.
struct SegmentTable {
    /// The library exports a pointer to its table under this name, which changes with the layout.
    static constexpr const char* kSymbol = "sci_debug_segments_1";

    struct Entry {
        std::uint64_t start = 0, size = 0; ///< 0 in an unused entry.
        std::uint64_t destroyed = 0;       ///< 0 while it exists; then higher the later it went.
        std::uint64_t is_heap = 0;

        bool exists() const { return start != 0 && destroyed == 0; }
    };

    void add(std::uint64_t start, std::uint64_t size, bool is_heap) {
        for (std::uint64_t tries = 0; tries < kEntries; ++tries) {
            Entry& entry = entries[next++ % kEntries];
            if (entry.exists()) continue;
            entry = {start, size, 0, is_heap};
            return;
        }
    }
    void remove(std::uint64_t start) {
        for (std::uint64_t age = 1; age <= kEntries; ++age) {
            Entry& entry = entries[(next - age) % kEntries];
            if (!entry.exists() || entry.start != start) continue;
            entry.destroyed = ++removals;
            return;
        }
    }

    static constexpr std::uint64_t kEntries = 1024;
    Entry entries[kEntries];
    std::uint64_t next = 0, removals = 0;
};

} // namespace yasmin
