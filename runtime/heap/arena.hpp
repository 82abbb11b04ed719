#pragma once

#include <bit>
#include <optional>

#include "runtime/ipc/control_block.hpp"

namespace yasmin::runtime {

/// Hands out ranges of one span of addresses, and never touches them: its bookkeeping lies apart, starts as
/// zeroes, holds no pointers, and may be shared by processes. The same calls always give the same offsets.
///
/// The span is cut into chunks. A large block is a run of chunks, and a small one a slot in a chunk
/// that is set aside for its class of size.
class Arena {
public:
    static constexpr std::size_t kChunk = 64 << 10;
    static constexpr std::size_t kAlignment = 16;
    static constexpr std::size_t kLargestSmall = kChunk / 2;
    static constexpr std::size_t kClasses = 40;

    struct Block {
        std::uint64_t offset = 0;
        bool untouched = false; // never handed out before
    };

    /// Steps of 16 up to 128, and then four classes to each doubling.
    static constexpr std::size_t class_of(std::size_t size) {
        if (size <= 128) return size == 0 ? 0 : (size - 1) / 16;
        const std::size_t bits = std::bit_width(size - 1);
        return 4 * (bits - 7) + ((size - 1) >> (bits - 3));
    }
    static constexpr std::size_t size_of_class(std::size_t size_class) {
        return size_class < 8 ? 16 * (size_class + 1) : (size_class % 4 + 5) << (size_class / 4 + 3);
    }

    static std::size_t bookkeeping_size(std::size_t span);

    /// `origin` is the address of offset 0, which alignments refer to; it is a multiple of kChunk, as is
    /// `span`. Growth is charged to `budget`, if there is one.
    Arena(std::byte* bookkeeping, std::uintptr_t origin, std::size_t span, Budget* budget);

    /// An arena that several threads use must be locked around the calls below.
    void lock() {
        if (head_.server_waits.load(std::memory_order_relaxed)) let_server_in();
        head_.latch.lock();
    }
    /// For the server, which may not wait. If it fails, threads keep out for a moment, so that its next try
    /// succeeds.
    bool try_lock();
    void unlock() { head_.latch.unlock(); }

    /// Charges for the first `size` bytes now. False if the budget or the span is too small.
    bool reserve(std::size_t size);
    /// All that has been charged.
    std::size_t reserved() const { return head_.reserved * kChunk; }

    /// `alignment` is a power of two.
    std::optional<Block> allocate(std::size_t size, std::size_t alignment = kAlignment);
    /// False if no block starts there.
    bool free(std::uint64_t offset);
    /// The usable size of the block that starts there, or 0.
    std::size_t size_of(std::uint64_t offset) const;

    /// The class of the small block that starts there, or kClasses. Needs no lock.
    std::size_t class_at(std::uint64_t offset) const;

private:
    using Index = std::uint32_t; // of a chunk, from 1; 0 is none

    struct Tag {
        enum class Use : std::uint8_t { none, free, large, small };

        Use use; // of a large block's first chunk, and of a free run's first and last
        std::uint8_t size_class;
        std::uint16_t taken; // slots
        Index length;
        Index before, after; // in its list
    };
    struct Head {
        Latch latch;
        std::atomic<std::uint32_t> server_waits;
        Index top;     // chunks above this are unused
        Index highest; // chunks above this have never been used
        Index reserved;
        Index free_runs[32];       // by the logarithm of their length
        Index with_room[kClasses]; // chunks of small blocks
    };
    static constexpr std::size_t kWordsPerChunk = kChunk / kAlignment / 64;

    Tag& tag(Index chunk) const { return tags_[chunk]; }
    std::uint64_t* slots_of(Index chunk) const { return slots_ + (chunk - 1) * kWordsPerChunk; }
    static std::uint64_t offset_of(Index chunk) { return (chunk - 1) * std::uint64_t{kChunk}; }

    void let_server_in();
    void link(Index& list, Index chunk);
    void unlink(Index& list, Index chunk);
    bool reserve_chunks(std::size_t count);
    void take_free_run(Index first);
    void give_back(Index first, Index length);
    Index take_run(std::size_t length, std::size_t alignment);
    std::optional<Block> allocate_small(std::size_t size_class);

    Head& head_;
    Tag* tags_;
    std::uint64_t* slots_; // a bit for each, set while it is taken
    std::uintptr_t origin_;
    Index chunks_;
    Budget* budget_;
};

} // namespace yasmin::runtime
