#pragma once

#include "runtime/heap/chunks.hpp"
#include "runtime/heap/size_classes.hpp"

namespace yasmin::runtime {

/// Hands out ranges of one span of addresses, and never touches them: its bookkeeping lies apart, starts as
/// zeroes, holds no pointers, and may be shared by processes. The same calls always give the same offsets.
///
/// The span is cut into chunks. A large block is a run of chunks, and a small one a slot in a chunk
/// that is set aside for its class of size. A freed slot first stays in a quarantine, so that a second free
/// does not find the next allocation there.
class Arena {
public:
    static constexpr std::size_t kChunk = Chunks::kSize;
    static constexpr std::size_t kAlignment = 16;
    static constexpr std::size_t kLargestSmall = kChunk / 2;
    static constexpr std::size_t kQuarantine = 4; // blocks

    /// Each slot has one. Whoever frees a block stores a mark of its own, and checks that it is still there
    /// before the block is used again. So of two simultaneous frees one is found out, with no atomic
    /// read-modify-write.
    using Mark = std::atomic<std::uint8_t>;
    static constexpr std::uint8_t kFree = 0, kInUse = 1, kQuarantined = 2, kFirstCacheMark = 3;

    struct Block {
        std::uint64_t offset = 0;
        bool zeroed = false;
    };
    struct Range {
        std::uint64_t offset = 0, size = 0;
    };

    /// A free of something that is no block in use.
    struct BadFree {
        static constexpr std::uint32_t kUnknown = -1, kOwner = -2; // only the owner's threads have caches

        std::uint64_t offset;
        std::uint32_t rank, earlier_rank;
    };

    static std::size_t bookkeeping_size(std::size_t span);

    /// `origin` is the address of offset 0, which alignments refer to; it is a multiple of kChunk, as is
    /// `span`. Memory is charged to `budget`, if there is one.
    Arena(std::byte* bookkeeping, std::uintptr_t origin, std::size_t span, Budget* budget);

    // These two need no lock.
    /// The class of a small block at that offset, which is in the span. Arbitrary if there is none.
    std::size_t class_at(std::uint64_t offset) const { return chunks_.tag(Chunks::at(offset)).size_class; }
    /// Null unless a block in use starts there, and is of that class.
    Mark* mark_in_use(std::uint64_t offset, std::size_t size_class) const {
        Mark& mark = mark_of(offset, size_class);
        return kSlotSizes[size_class].divides(offset % kChunk) &&
                       mark.load(std::memory_order_relaxed) == kInUse
                   ? &mark
                   : nullptr;
    }

    /// An arena that several threads use must be locked around the calls below.
    void lock() {
        if (head_.server_waits.load(std::memory_order_relaxed)) let_server_in();
        head_.latch.lock();
    }
    /// For the server, which may not wait. If it fails, threads keep out for a moment, so that its next try
    /// succeeds.
    bool try_lock();
    void unlock() { head_.latch.unlock(); }

    Chunks& chunks() { return chunks_; }
    /// Keeps `size` bytes charged from now on. False if the budget or the span is too small.
    bool reserve(std::size_t size) { return size <= span_ && chunks_.promise(divide_up(size, kChunk)); }
    /// All that is charged.
    std::size_t reserved() const { return chunks_.charged() * kChunk; }

    /// `alignment` is a power of two.
    std::optional<Block> allocate(std::size_t size, std::size_t alignment = kAlignment);
    /// The usable size of the block in use that starts there, or 0.
    std::size_t size_of(std::uint64_t offset) const;
    void free(std::uint64_t offset, std::uint32_t rank);
    /// Frees a small block that a cache has given this mark.
    void free_cached(std::uint64_t offset, std::uint8_t mark);
    void empty_quarantine();

    /// The first there was. The job must end then.
    const BadFree* bad_free() const { return head_.has_bad_free ? &head_.bad_free : nullptr; }
    /// Notes that this rank has taken the offset for that of a block in use.
    void refuse(std::uint64_t offset, std::uint32_t rank);

    /// Frees a large block, which is not used again before `note_released`. Returns its size, or 0 as a bad
    /// free.
    std::size_t withdraw(std::uint64_t offset, std::uint32_t rank);
    /// The next part of the reserve to release, or with `all` any. Empty if there is none.
    Range withdraw_excess(bool all);
    /// The memory of what was withdrawn there is gone, and reads as zeroes.
    void note_released(std::uint64_t offset);
    /// Does all that for a span of shared memory at `start`, which no other host has a copy of.
    void release_excess(std::byte* start, bool all);

private:
    using Index = Chunks::Index;
    using Use = Chunks::Use;

    struct Freed {
        std::uint64_t end; // its offset + 1
        std::uint32_t rank;
    };
    struct Head {
        Latch latch;
        std::atomic<std::uint32_t> server_waits;
        bool has_bad_free;
        BadFree bad_free;
        std::uint32_t shifts;                  // a bit for each `shift` of the classes that have been used
        std::uint32_t frees, small_frees;      // the next places in the two rings
        std::uint64_t quarantine[kQuarantine]; // offsets + 1
        Index with_room[kSizeClasses];         // chunks of small blocks
        Chunks::State chunks;
        Freed history[64];
    };
    static constexpr std::size_t kWordsPerChunk = kChunk / kAlignment / 64;

    /// Classes of one `shift` share an array, so that the marks of larger blocks take less memory.
    Mark& mark_of(std::uint64_t offset, std::size_t size_class) const {
        return marks_[(span_ + offset) >> kSlotSizes[size_class].shift];
    }
    std::uint64_t* slots_of(Index chunk) const { return slots_ + (chunk - 1) * kWordsPerChunk; }
    Chunks::Tag* large_at(std::uint64_t offset) const;

    void let_server_in();
    std::optional<Block> allocate_small(std::size_t size_class);
    void free_marked(std::uint64_t offset, std::uint8_t expected);
    void note_free(std::uint64_t offset, std::uint32_t rank);
    std::uint32_t last_to_free(std::uint64_t offset) const;
    void refuse_cached(std::uint64_t offset);

    Head& head_;
    Chunks chunks_;
    std::size_t span_;
    std::uint64_t* slots_; // a bit for each, set unless it can be handed out
    Mark* marks_;
};

} // namespace yasmin::runtime
