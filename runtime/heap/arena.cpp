#include "runtime/heap/arena.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kHeadSize = 512;

/// What freeing needs of each class, without a branch or a division.
struct SlotSize {
    std::uint32_t bytes;
    std::uint32_t reciprocal; // (offset in a chunk * this) >> 32 is the slot
};
constexpr auto kSlotSizes = [] {
    std::array<SlotSize, Arena::kClasses> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i].bytes = Arena::size_of_class(i);
        all[i].reciprocal = divide_up(std::size_t{1} << 32, all[i].bytes);
    }
    return all;
}();

/// Under the latch; `class_at` reads the word without it.
void flip(std::uint64_t& slots, unsigned bit) {
    std::atomic_ref(slots).store(slots ^ std::uint64_t{1} << bit, std::memory_order_relaxed);
}

std::size_t bin_of(std::size_t length) { return std::bit_width(length) - 1; }

} // namespace

static_assert(Arena::class_of(Arena::kLargestSmall) == Arena::kClasses - 1);
static_assert(Arena::size_of_class(Arena::kClasses - 1) == Arena::kLargestSmall);

std::size_t Arena::bookkeeping_size(std::size_t span) {
    static_assert(sizeof(Head) <= kHeadSize);
    return round_up(kHeadSize + (span / kChunk + 2) * (sizeof(Tag) + kWordsPerChunk * 8), kChunk);
}

Arena::Arena(std::byte* bookkeeping, std::uintptr_t origin, std::size_t span, Budget* budget)
    : head_(*reinterpret_cast<Head*>(bookkeeping)),
      tags_(reinterpret_cast<Tag*>(bookkeeping + kHeadSize)),
      slots_(reinterpret_cast<std::uint64_t*>(tags_ + span / kChunk + 2)),
      origin_(origin),
      chunks_(span / kChunk),
      budget_(budget) {}

bool Arena::try_lock() {
    if (!head_.latch.try_lock()) {
        head_.server_waits = true;
        if (!head_.latch.try_lock_briefly()) return false;
    }
    if (head_.server_waits.exchange(false)) futex_wake(head_.server_waits);
    return true;
}

void Arena::let_server_in() {
    futex_wait(head_.server_waits, true, Clock::now() + 1ms);
    head_.server_waits = false;
}

void Arena::link(Index& list, Index chunk) {
    tag(chunk).before = 0;
    tag(chunk).after = list;
    if (list) tag(list).before = chunk;
    list = chunk;
}

void Arena::unlink(Index& list, Index chunk) {
    const Tag& leaving = tag(chunk);
    (leaving.before ? tag(leaving.before).after : list) = leaving.after;
    if (leaving.after) tag(leaving.after).before = leaving.before;
}

bool Arena::reserve_chunks(std::size_t count) {
    if (count <= head_.reserved) return true;
    if (count > chunks_ || (budget_ && !budget_->charge((count - head_.reserved) * kChunk))) return false;
    head_.reserved = count;
    return true;
}

bool Arena::reserve(std::size_t size) {
    return size / kChunk <= chunks_ && reserve_chunks(divide_up(size, kChunk));
}

void Arena::take_free_run(Index first) {
    const Index length = tag(first).length;
    unlink(head_.free_runs[bin_of(length)], first);
    tag(first).use = tag(first + length - 1).use = Tag::Use::none;
}

void Arena::give_back(Index first, Index length) {
    if (length == 0) return;
    tag(first).use = Tag::Use::none;
    if (const Tag below = tag(first - 1); below.use == Tag::Use::free) {
        take_free_run(first -= below.length);
        length += below.length;
    }
    if (const Tag above = tag(first + length); above.use == Tag::Use::free) {
        take_free_run(first + length);
        length += above.length;
    }
    if (first + length - 1 == head_.top) {
        head_.top = first - 1;
        return;
    }
    tag(first) = tag(first + length - 1) = {.use = Tag::Use::free, .length = length};
    link(head_.free_runs[bin_of(length)], first);
}

Arena::Index Arena::take_run(std::size_t length, std::size_t alignment) {
    const auto gap_before = [&](Index first) {
        return (-(origin_ + offset_of(first)) & (alignment - 1)) / kChunk;
    };
    Index first = 0, found_length = 0;
    for (std::size_t bin = bin_of(length); !first && bin < std::size(head_.free_runs); ++bin) {
        first = head_.free_runs[bin];
        while (first && tag(first).length < gap_before(first) + length) first = tag(first).after;
    }
    if (first) {
        found_length = tag(first).length;
        take_free_run(first);
    } else {
        first = head_.top + 1;
        if (!reserve_chunks(head_.top + gap_before(first) + length)) return 0;
        found_length = gap_before(first) + length;
        head_.top += found_length;
    }
    const Index gap = gap_before(first), start = first + gap;
    tag(start) = {.use = Tag::Use::large, .length = static_cast<Index>(length)};
    give_back(first, gap);
    give_back(start + length, found_length - gap - length);
    return start;
}

std::optional<Arena::Block> Arena::allocate_small(std::size_t size_class) {
    Index& list = head_.with_room[size_class];
    if (!list) {
        const Index fresh = take_run(1, kChunk);
        if (!fresh) return {};
        head_.highest = std::max(head_.highest, head_.top);
        tag(fresh) = {.use = Tag::Use::small, .size_class = static_cast<std::uint8_t>(size_class)};
        link(list, fresh);
    }
    const Index chunk = list;
    // `length` remembers the first word that may have a free slot.
    Index& word = tag(chunk).length;
    std::uint64_t* const slots = slots_of(chunk);
    while (~slots[word] == 0) ++word;
    const int bit = std::countr_one(slots[word]);
    flip(slots[word], bit);
    const std::size_t size = size_of_class(size_class);
    if ((++tag(chunk).taken + 1) * size > kChunk) unlink(list, chunk);
    return Block{offset_of(chunk) + (word * 64 + bit) * size};
}

std::optional<Arena::Block> Arena::allocate(std::size_t size, std::size_t alignment) {
    if (size / kChunk > chunks_ || alignment / kChunk > chunks_) return {};
    // Slots whose size is a power of two are aligned to it.
    if (alignment > kAlignment && size <= kLargestSmall)
        size = std::bit_ceil(std::max(size, std::min(alignment, kChunk)));
    if (size <= kLargestSmall) return allocate_small(class_of(size));
    const Index first = take_run(divide_up(size, kChunk), alignment);
    if (!first) return {};
    return Block{offset_of(first), first > std::exchange(head_.highest, std::max(head_.highest, head_.top))};
}

std::size_t Arena::class_at(std::uint64_t offset) const {
    const Index chunk = offset / kChunk + 1;
    if (offset / kChunk >= chunks_ || tag(chunk).use != Tag::Use::small) return kClasses;
    const SlotSize size = kSlotSizes[tag(chunk).size_class];
    const std::uint64_t within = offset % kChunk, slot = within * size.reciprocal >> 32;
    const std::uint64_t word = std::atomic_ref(slots_of(chunk)[slot / 64]).load(std::memory_order_relaxed);
    return slot * size.bytes == within && (word >> slot % 64 & 1) ? tag(chunk).size_class : kClasses;
}

std::size_t Arena::size_of(std::uint64_t offset) const {
    if (const std::size_t size_class = class_at(offset); size_class < kClasses)
        return size_of_class(size_class);
    if (offset % kChunk != 0 || offset / kChunk >= chunks_) return 0;
    const Tag& first = tag(offset / kChunk + 1);
    return first.use == Tag::Use::large ? first.length * kChunk : 0;
}

bool Arena::free(std::uint64_t offset) {
    const std::size_t size = size_of(offset);
    if (size == 0) return false;
    const Index chunk = offset / kChunk + 1;
    Tag& owner = tag(chunk);
    if (owner.use == Tag::Use::large) {
        give_back(chunk, owner.length);
        return true;
    }
    const Index slot = offset % kChunk / size;
    flip(slots_of(chunk)[slot / 64], slot % 64);
    owner.length = std::min(owner.length, slot / 64);
    Index& list = head_.with_room[owner.size_class];
    if ((owner.taken-- + 1) * size > kChunk) link(list, chunk);
    if (owner.taken == 0) {
        unlink(list, chunk);
        give_back(chunk, 1);
    }
    return true;
}

} // namespace yasmin::runtime
