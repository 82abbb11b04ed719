#include "runtime/heap/arena.hpp"

#include <sys/mman.h>

#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kHeadSize = 4096;
constexpr std::size_t kSpanPerSlotByte = 8 * Arena::kAlignment;

std::size_t slots_start(std::size_t span) {
    return round_up(kHeadSize + (span / Arena::kChunk + 2) * sizeof(Chunks::Tag), Arena::kChunk);
}

std::size_t marks_start(std::size_t span) {
    return slots_start(span) + round_up(span / kSpanPerSlotByte, Arena::kChunk);
}

/// For an array with a byte for each `ratio` of the span: releases the pages that concern `changed`, and
/// nothing outside `clean`. They hold only zeroes, so a failure does no harm.
void release_bookkeeping(const void* array, std::size_t ratio, Arena::Range changed, Arena::Range clean) {
    const auto at = [&](std::uint64_t offset) {
        return reinterpret_cast<std::uintptr_t>(array) + offset / ratio;
    };
    const std::size_t page = page_size();
    const std::uintptr_t start = std::max(at(changed.offset) / page * page, round_up(at(clean.offset), page));
    const std::uintptr_t end = std::min(round_up(at(changed.offset + changed.size), page),
                                        at(clean.offset + clean.size) / page * page);
    if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_REMOVE);
}

Arena::Range range_of(Chunks::Run run) {
    return run.first ? Arena::Range{Chunks::offset_of(run.first), run.length * Arena::kChunk}
                     : Arena::Range{};
}

} // namespace

static_assert(class_of(Arena::kLargestSmall) == kSizeClasses - 1);
static_assert(kSlotSizes.back().bytes == Arena::kLargestSmall);

std::size_t Arena::bookkeeping_size(std::size_t span) {
    static_assert(sizeof(Head) <= kHeadSize);
    return marks_start(span) + round_up(2 * span / kAlignment, kChunk);
}

Arena::Arena(std::byte* bookkeeping, std::uintptr_t origin, std::size_t span, Budget* budget)
    : head_(*reinterpret_cast<Head*>(bookkeeping)),
      chunks_(head_.chunks, reinterpret_cast<Chunks::Tag*>(bookkeeping + kHeadSize), span / kChunk, origin,
              budget),
      span_(span),
      slots_(reinterpret_cast<std::uint64_t*>(bookkeeping + slots_start(span))),
      marks_(reinterpret_cast<Mark*>(bookkeeping + marks_start(span))) {}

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

std::optional<Arena::Block> Arena::allocate_small(std::size_t size_class) {
    const SlotSize size = kSlotSizes[size_class];
    Index& list = head_.with_room[size_class];
    if (!list) {
        const Index fresh = chunks_.take(1, kChunk).first;
        if (!fresh) return {};
        chunks_.tag(fresh) = {.use = Use::small, .size_class = static_cast<std::uint8_t>(size_class)};
        chunks_.link(list, fresh);
        head_.shifts |= 1U << size.shift;
    }
    const Index chunk = list;
    Chunks::Tag& tag = chunks_.tag(chunk);
    // `length` remembers the first word that may have a free slot.
    std::uint64_t* const slots = slots_of(chunk);
    while (~slots[tag.length] == 0) ++tag.length;
    const std::size_t bit = std::countr_one(slots[tag.length]);
    slots[tag.length] |= std::uint64_t{1} << bit;
    const std::uint64_t offset = Chunks::offset_of(chunk) + (tag.length * std::size_t{64} + bit) * size.bytes;
    if ((++tag.taken + std::size_t{1}) * size.bytes > kChunk) chunks_.unlink(list, chunk);

    Mark& mark = mark_of(offset, size_class);
    if (mark.load(std::memory_order_relaxed) != kFree) [[unlikely]] { // a cache has it too
        refuse_cached(offset);
        return allocate_small(size_class);
    }
    mark.store(kInUse, std::memory_order_relaxed);
    return Block{offset};
}

std::optional<Arena::Block> Arena::allocate(std::size_t size, std::size_t alignment) {
    if (size > span_ || alignment > span_) return {};
    // Slots whose size is a power of two are aligned to it.
    if (alignment > kAlignment && size <= kLargestSmall)
        size = std::bit_ceil(std::max(size, std::min(alignment, kChunk)));
    if (size <= kLargestSmall) return allocate_small(class_of(size));
    const Chunks::Run run = chunks_.take(divide_up(size, kChunk), alignment);
    if (!run.first) return {};
    return Block{Chunks::offset_of(run.first), run.clean};
}

Chunks::Tag* Arena::large_at(std::uint64_t offset) const {
    if (offset % kChunk != 0 || offset >= span_) return nullptr;
    Chunks::Tag& tag = chunks_.tag(Chunks::at(offset));
    return tag.use == Use::large ? &tag : nullptr;
}

std::size_t Arena::size_of(std::uint64_t offset) const {
    if (const Chunks::Tag* large = large_at(offset)) return large->length * kChunk;
    return offset < span_ && mark_in_use(offset, class_at(offset)) ? kSlotSizes[class_at(offset)].bytes : 0;
}

std::uint32_t Arena::last_to_free(std::uint64_t offset) const {
    for (std::uint32_t age = 1; age <= std::size(head_.history); ++age) {
        const Freed& freed = head_.history[(head_.frees - age) % std::size(head_.history)];
        if (freed.end == offset + 1 && freed.end != 0) return freed.rank;
    }
    return BadFree::kUnknown;
}

void Arena::refuse(std::uint64_t offset, std::uint32_t rank) {
    if (std::exchange(head_.has_bad_free, true)) return;
    const bool is_cached = offset < span_ && kSlotSizes[class_at(offset)].divides(offset % kChunk) &&
                           mark_of(offset, class_at(offset)) >= kFirstCacheMark;
    head_.bad_free = {offset, rank, is_cached ? BadFree::kOwner : last_to_free(offset)};
}

/// A thread has cached the block just as somebody else freed it: a rank, or else another thread.
void Arena::refuse_cached(std::uint64_t offset) {
    if (std::exchange(head_.has_bad_free, true)) return;
    const std::uint32_t other = last_to_free(offset);
    head_.bad_free = {offset, other == BadFree::kUnknown ? BadFree::kOwner : other, BadFree::kOwner};
}

void Arena::note_free(std::uint64_t offset, std::uint32_t rank) {
    head_.history[head_.frees++ % std::size(head_.history)] = {offset + 1, rank};
}

void Arena::free(std::uint64_t offset, std::uint32_t rank) {
    if (const Chunks::Tag* large = large_at(offset)) {
        note_free(offset, rank);
        return chunks_.give_back(Chunks::at(offset), large->length);
    }
    Mark* const mark = offset < span_ ? mark_in_use(offset, class_at(offset)) : nullptr;
    if (!mark) return refuse(offset, rank);
    mark->store(kQuarantined, std::memory_order_relaxed);
    note_free(offset, rank);
    if (const std::uint64_t oldest =
            std::exchange(head_.quarantine[head_.small_frees++ % kQuarantine], offset + 1))
        free_marked(oldest - 1, kQuarantined);
}

void Arena::free_marked(std::uint64_t offset, std::uint8_t expected) {
    const Index chunk = Chunks::at(offset);
    Chunks::Tag& owner = chunks_.tag(chunk);
    const SlotSize size = kSlotSizes[owner.size_class];
    const Index slot = offset % kChunk * size.reciprocal >> 32;
    Mark& mark = mark_of(offset, owner.size_class);
    std::uint64_t& word = slots_of(chunk)[slot / 64];
    if (mark.load(std::memory_order_relaxed) != expected || !(word >> slot % 64 & 1))
        return refuse_cached(offset);
    mark.store(kFree, std::memory_order_relaxed);
    word ^= std::uint64_t{1} << slot % 64;
    owner.length = std::min(owner.length, slot / 64);
    Index& list = head_.with_room[owner.size_class];
    if ((owner.taken-- + std::size_t{1}) * size.bytes > kChunk) chunks_.link(list, chunk);
    if (owner.taken == 0) {
        chunks_.unlink(list, chunk);
        chunks_.give_back(chunk, 1);
    }
}

void Arena::free_cached(std::uint64_t offset, std::uint8_t mark) {
    free_marked(offset, mark);
    note_free(offset, BadFree::kOwner);
}

void Arena::empty_quarantine() {
    for (std::uint64_t& entry : head_.quarantine) {
        if (entry) free_marked(std::exchange(entry, 0) - 1, kQuarantined);
    }
}

std::size_t Arena::withdraw(std::uint64_t offset, std::uint32_t rank) {
    Chunks::Tag* const large = large_at(offset);
    if (!large) return refuse(offset, rank), 0;
    note_free(offset, rank);
    chunks_.withdraw(Chunks::at(offset));
    return large->length * kChunk;
}

Arena::Range Arena::withdraw_excess(bool all) {
    if (all) empty_quarantine();
    return range_of(chunks_.withdraw_excess(all));
}

void Arena::note_released(std::uint64_t offset) {
    if (offset >= span_ || chunks_.tag(Chunks::at(offset)).use != Use::withdrawn) return;
    const Range released = range_of({Chunks::at(offset), chunks_.tag(Chunks::at(offset)).length});
    const Range clean = range_of(chunks_.note_released(Chunks::at(offset)));
    if (head_.shifts) release_bookkeeping(slots_, kSpanPerSlotByte, released, clean);
    for (std::uint32_t shifts = head_.shifts; shifts != 0; shifts &= shifts - 1) {
        const int shift = std::countr_zero(shifts);
        release_bookkeeping(marks_ + (span_ >> shift), std::size_t{1} << shift, released, clean);
    }
}

void Arena::release_excess(std::byte* start, bool all) {
    for (Range range; (range = withdraw_excess(all)).size > 0; note_released(range.offset)) {
        // The kernel refuses that for memory that the program has locked.
        if (madvise(start + range.offset, range.size, MADV_REMOVE) != 0)
            std::memset(start + range.offset, 0, range.size);
    }
}

} // namespace yasmin::runtime
