// What a rank's runtime keeps in its own memory for whoever asks why it does not move on.
// The reader stops the rank and copies the record, so the writer pays only plain stores.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace yasmin {

/// A page or a lock that a thread has waited for another host to give up, for a second or more. The host's
/// server keeps a table of these for each rank, and asks the home who has each.
struct RemoteWait {
    enum class Kind : std::uint32_t { load, store, lock };
    using HostName = std::array<char, 64>; ///< Ends with a zero.

    std::uint64_t address = 0; ///< 0 in a free slot.
    Kind kind = Kind::load;
    std::int32_t thread = 0; ///< As the rank numbers it; 0 for a lock.
    HostName home{};
    HostName holder{}; ///< Empty while the home has not answered.
};
using RemoteWaits = std::array<RemoteWait, 16>;

/// Has yrun print the job's stack traces. Any of the user's processes may send the packet to the agent's
/// socket, and the agent hangs up once they are printed.
struct StackRequest {
    static constexpr const char* kSocketVariable = "YRUN_AGENT";
    static constexpr std::string_view kPacket = "stacks";
};

/// Starts as zeroes. A table that is full leaves things out, and the reader then knows less.
struct DebugState {
    /// The library exports a pointer to its record under this name, which changes with the layout.
    static constexpr const char* kSymbol = "sci_debug_state_3";
    /// Marks the address of a lock in private memory.
    static constexpr std::uint64_t kPrivate = 1;

    using Word = std::atomic<std::uint64_t>;

    struct Group {
        Word name;  ///< The same in all members; 0 in a free slot.
        Word steps; ///< Entries into collective calls and returns from them: odd while inside one.
    };

    /// Where a lock's address is kept while it is held.
    static std::size_t slot_for_held(const void* lock) {
        return reinterpret_cast<std::uintptr_t>(lock) * 0x9e3779b97f4a7c15U >> (64 - kHeldBits);
    }

    static constexpr int kHeldBits = 10;
    Word held[1 << kHeldBits];
    Word taken_by[1 << kHeldBits]; ///< The thread pointer of whoever took each of those.
    Word awaited[256];             ///< Addresses of the locks that threads queue for.
    Group groups[256];
    Word remote_waits; ///< The address of the rank's RemoteWaits, or 0.
};

} // namespace yasmin
