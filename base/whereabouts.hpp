// What a rank's runtime keeps in its own memory for whoever asks why it does not move on.
// The reader stops the rank and copies the record, so the writer pays only plain stores.
#pragma once

#include <atomic>
#include <cstdint>

namespace yasmin {

/// Starts as zeroes. A table that is full leaves things out, and the reader then knows less.
struct Whereabouts {
    /// The library exports a pointer to its record under this name, which changes with the layout.
    static constexpr const char* kSymbol = "sci_debug_whereabouts_1";
    /// Marks the address of a lock in private memory.
    static constexpr std::uint64_t kPrivate = 1;

    using Word = std::atomic<std::uint64_t>;

    struct Group {
        Word name;  ///< The same in all members; 0 in a free slot.
        Word steps; ///< Entries into collective calls and returns from them: odd while inside one.
    };

    /// Where a lock's address stands while it is held.
    Word& slot_for_held(const void* lock) {
        return held[reinterpret_cast<std::uintptr_t>(lock) * 0x9e3779b97f4a7c15U >> (64 - kHeldBits)];
    }

    static constexpr int kHeldBits = 10;
    Word held[1 << kHeldBits];
    Word awaited[256]; ///< Addresses of the locks that threads queue for.
    Group groups[256];
};

} // namespace yasmin
