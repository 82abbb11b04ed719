#include "runtime/heap/chunks.hpp"

#include <bit>

namespace yasmin::runtime {
namespace {

constexpr std::size_t kBins = 256;
// Only the first few lists can have runs that are too short or badly aligned.
constexpr std::size_t kProbes = 4;

std::size_t bin_of(std::size_t length) {
    const std::size_t shift = std::bit_width(length >> 4);
    return 8 * shift + (length >> shift);
}

/// The first list from `bin` on that is not empty, or kBins.
std::size_t next_filled(const Chunks::Bins& bins, std::size_t bin) {
    for (; bin < kBins; bin = bin / 64 * 64 + 64) {
        if (const std::uint64_t bits = bins.filled[bin / 64] >> bin % 64) return bin + std::countr_zero(bits);
    }
    return kBins;
}

} // namespace

void Chunks::link(Index& list, Index chunk) {
    tag(chunk).before = 0;
    tag(chunk).after = list;
    if (list) tag(list).before = chunk;
    list = chunk;
}

void Chunks::unlink(Index& list, Index chunk) {
    const Tag& leaving = tag(chunk);
    (leaving.before ? tag(leaving.before).after : list) = leaving.after;
    if (leaving.after) tag(leaving.after).before = leaving.before;
}

/// For a change that is about to make so many chunks charged.
bool Chunks::charge_up_to(std::size_t count) {
    return count <= charged() || !budget_ || budget_->charge((count - charged()) * kSize);
}

/// For a change before which so many chunks were charged.
void Chunks::refund_down_from(std::size_t count) {
    if (budget_ && count > charged()) budget_->refund((count - charged()) * kSize);
}

bool Chunks::promise(std::size_t count) {
    if (count > count_ || !charge_up_to(count + state_.shares)) return false;
    state_.promised = std::max<std::uint64_t>(state_.promised, count);
    return true;
}

bool Chunks::add_share(std::size_t count) {
    if (!charge_up_to(charged() + count)) return false;
    state_.shares += count;
    return true;
}

bool Chunks::overdraw_share(std::size_t count) {
    if (budget_ && !budget_->overdraw(count * kSize)) return false;
    state_.shares += count;
    return true;
}

void Chunks::remove_share(std::size_t count) {
    const std::size_t before = charged();
    state_.shares -= std::min<std::uint64_t>(count, state_.shares);
    refund_down_from(before);
}

Chunks::Index Chunks::find(Use use, std::size_t length, std::size_t alignment,
                           std::size_t most_per_list) const {
    const Bins& bins = bins_of(use);
    for (std::size_t bin = bin_of(length); (bin = next_filled(bins, bin)) < kBins; ++bin) {
        Index first = bins.lists[bin];
        for (std::size_t left = most_per_list; first && left > 0; --left, first = tag(first).after) {
            if (tag(first).length >= gap_before(first, alignment) + length) return first;
        }
    }
    return 0;
}

/// Takes a free run out of its list, and returns its length.
[[gnu::always_inline]] inline Chunks::Index Chunks::remove(Index first) {
    const Index length = tag(first).length;
    Bins& bins = bins_of(tag(first).use);
    const std::size_t bin = bin_of(length);
    unlink(bins.lists[bin], first);
    if (!bins.lists[bin]) bins.filled[bin / 64] &= ~(std::uint64_t{1} << bin % 64);
    tag(first).use = tag(first + length - 1).use = {};
    return length;
}

/// Returns the run that the chunks have merged into.
Chunks::Run Chunks::insert(Use use, Index first, Index length) {
    tag(first).use = {};
    if (tag(first - 1).use == use) {
        first -= tag(first - 1).length;
        length += remove(first);
    }
    if (tag(first + length).use == use) length += remove(first + length);
    if (use == Use::clean && first + length - 1 == state_.top) {
        state_.top = first - 1;
        return {first, count_ - state_.top};
    }
    tag(first) = tag(first + length - 1) = {.use = use, .length = length};
    Bins& bins = bins_of(use);
    const std::size_t bin = bin_of(length);
    link(bins.lists[bin], first);
    bins.filled[bin / 64] |= std::uint64_t{1} << bin % 64;
    return {first, length};
}

/// What is left of `from` on either side is free again.
[[gnu::always_inline]] inline Chunks::Index Chunks::carve(Run from, std::size_t length,
                                                          std::size_t alignment) {
    const Use use = from.clean ? Use::clean : Use::dirty;
    const Index gap = gap_before(from.first, alignment), first = from.first + gap;
    tag(first) = {.use = Use::large, .length = static_cast<Index>(length)};
    if (gap > 0) insert(use, from.first, gap);
    if (from.length > gap + length) insert(use, first + length, from.length - gap - length);
    return first;
}

Chunks::Run Chunks::take(std::size_t length, std::size_t alignment) {
    const Index first = find(Use::dirty, length, alignment, kProbes);
    if (!first) return take_clean(length, alignment);
    state_.dirty -= length;
    return {carve({first, remove(first)}, length, alignment), static_cast<Index>(length)};
}

[[gnu::noinline]] Chunks::Run Chunks::take_clean(std::size_t length, std::size_t alignment) {
    if (length > count_) return {};
    if (state_.never_releases && alignment <= kSize) {
        if (const Run run = extend_last(length); run.first) return run;
    }
    if (!charge_up_to(state_.held + length + state_.shares)) return {};
    state_.held += length;

    Run from{find(Use::clean, length, alignment, kProbes), 0, true};
    const std::size_t on_top = gap_before(state_.top + 1, alignment) + length;
    if (!from.first && on_top > count_ - state_.top)
        from.first = find(Use::clean, length, alignment, SIZE_MAX);
    if (from.first) {
        from.length = remove(from.first);
    } else if (on_top <= count_ - state_.top) {
        from = {state_.top + 1, static_cast<Index>(on_top), true};
        state_.top += on_top;
    } else {
        const std::size_t before = charged();
        state_.held -= length;
        refund_down_from(before);
        return {};
    }
    adapt_reserve(length);
    return {carve(from, length, alignment), static_cast<Index>(length), true};
}

/// Lengthens the dirty run at the top, which would otherwise be of no use to ever larger blocks.
Chunks::Run Chunks::extend_last(std::size_t length) {
    const Tag last = tag(state_.top);
    if (last.use != Use::dirty) return {};
    const std::size_t added = length - std::min<std::size_t>(length, last.length);
    if (added > count_ - state_.top || !charge_up_to(state_.held + added + state_.shares)) return {};
    const Index first = state_.top + 1 - last.length;
    remove(first);
    state_.top += added;
    state_.held += added;
    state_.dirty -= length - added;
    return {carve({first, static_cast<Index>(last.length + added)}, length, kSize),
            static_cast<Index>(length)};
}

/// A loop that allocates and frees large blocks is allowed their memory from its third round on.
void Chunks::adapt_reserve(std::size_t length) {
    if (length < kUsualReserve / kSize / 4 || length > std::exchange(state_.released, 0)) return;
    const std::size_t most = state_.most_extra_reserve;
    if (++state_.relapses >= 2 && length <= most)
        state_.extra_reserve = std::min(state_.extra_reserve + length, most);
}

void Chunks::give_back(Index first, Index length) {
    state_.dirty += length;
    insert(Use::dirty, first, length);
}

Chunks::Run Chunks::withdraw_excess(bool all) {
    if (all) state_.extra_reserve = state_.relapses = 0;
    if (state_.never_releases || state_.dirty <= (all ? 0 : kUsualReserve / kSize / 2 + state_.extra_reserve))
        return {};
    const Bins& bins = state_.dirty_runs;
    std::size_t word = std::size(bins.filled) - 1;
    while (bins.filled[word] == 0) --word;
    const Index first = bins.lists[64 * word + std::bit_width(bins.filled[word]) - 1], length = remove(first);
    withdraw(first);
    state_.dirty -= length;
    if (!all) state_.released += length;
    return {first, length};
}

Chunks::Run Chunks::note_released(Index first) {
    const Index length = tag(first).length;
    const std::size_t before = charged();
    state_.held -= length;
    state_.withdrawn -= length;
    refund_down_from(before);
    return insert(Use::clean, first, length);
}

} // namespace yasmin::runtime
