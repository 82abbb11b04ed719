#include "runtime/dsm/policy/prefetcher.hpp"

#include <bit>

namespace yasmin::runtime {
namespace {

constexpr std::size_t kShortestWalk = 128 << 10; // walks go on across parts that are shorter
constexpr std::int64_t kLongestStride = 256;
constexpr std::int64_t kWidestRepeat = 64;
// A repeat hides whether the pages are still used, so it is learnt afresh after this many.
constexpr int kMostRepeats = 32;

// Pages that were fetched and are missed again are being written elsewhere, which further copies would slow.
constexpr int kMissesAtFirst = 8, kMissesLater = 32;

} // namespace

/// How many strides after `last` the page lies, if within the window or just past it; else 0.
std::int64_t Prefetcher::steps_to(const Walk& walk, std::int64_t page) const {
    const std::int64_t way =
        walk.stride > 0 ? page * page_size_ - walk.last : walk.last - ((page + 1) * page_size_ - 1);
    if (way <= 0) return 0;
    const std::int64_t steps = divide_up(way, std::abs(walk.stride));
    // Steps of a little more than a page look sequential, but skip one now and then.
    const std::int64_t most = walk.window + (std::abs(walk.stride) == page_size_);
    return steps <= most && page_of(walk.last + steps * walk.stride) == page ? steps : 0;
}

/// Whether `offset` repeats the walk's one step, in whole pages or to the byte.
bool Prefetcher::confirm(Walk& walk, std::int64_t offset) const {
    const std::int64_t pages = page_of(offset) - page_of(walk.last);
    if (pages == 0) return false;
    if (offset - walk.last == walk.stride && std::abs(walk.stride) >= page_size_) return true;
    if (pages != page_of(walk.last) - walk.first) return false;
    walk.stride = pages * page_size_;
    return true;
}

Prefetcher::Walk& Prefetcher::walk_for(Miss miss) {
    const std::int64_t offset = miss.offset, page = page_of(offset);
    const Walk fresh{.need = miss.need, .first = page};
    const auto widen = [&](Walk& walk) -> Walk& {
        return walk.window = std::min(2 * walk.window, widest_), walk;
    };
    const auto distance = [&](const Walk& walk) { return std::abs(page - page_of(walk.last)); };
    Walk *nearest = nullptr, *oldest = walks_.data();
    for (Walk& walk : walks_) {
        if (walk.used < oldest->used) oldest = &walk;
        if (walk.need != miss.need) continue;
        if (walk.window == 1) {
            if (confirm(walk, offset)) return widen(walk);
            if (distance(walk) <= kLongestStride && (!nearest || distance(walk) < distance(*nearest)))
                nearest = &walk;
        } else if (walk.first == page) {
            if (++walk.repeats > kMostRepeats) return walk = fresh;
            const std::int64_t gone = (page_of(walk.last) - page) * page_size_ / walk.stride;
            walk.window = std::min({gone + walk.window, kWidestRepeat, widest_});
            return walk;
        } else if (const std::int64_t steps = steps_to(walk, page)) {
            // A page that was fetched ahead and is gone again is wanted elsewhere, and so may be the next.
            return steps < walk.window && !miss.was_requested ? walk = fresh : widen(walk);
        }
    }
    if (!nearest) return *oldest = fresh;
    // Two neighbouring pages make a walk; any other stride must be seen twice.
    nearest->first = page_of(nearest->last);
    nearest->stride = page == nearest->first + 1 ? page_size_ : offset - nearest->last;
    return page == nearest->first + 1 ? widen(*nearest) : *nearest;
}

bool Prefetcher::note(Miss miss, Run bounds, FunctionRef<void(Run)> fetch) {
    const std::uint64_t page = page_of(miss.offset);
    Walk& walk = walk_for(miss);
    walk.last = miss.offset;
    walk.used = ++faults_;
    if (walk.window == 1) return false;
    const std::int64_t first = bounds.first * page_size_, end = bounds.end() * page_size_;
    const std::int64_t room = walk.stride > 0 ? end - 1 - walk.last : walk.last - first;
    const std::int64_t steps = std::min(walk.window - 1, room / std::abs(walk.stride));
    if (std::abs(walk.stride) > page_size_) {
        for (std::int64_t step = 1; step <= steps; ++step)
            fetch({static_cast<std::uint64_t>(page_of(walk.last + step * walk.stride))});
    } else if (steps > 0) {
        fetch({walk.stride > 0 ? page + 1 : page - steps, static_cast<std::uint64_t>(steps)});
    }
    return true;
}

Run ScatterDetector::note(std::uint64_t page, Run bounds) {
    Block& block = blocks_[page / kBlock];
    block.missed |= std::uint64_t{1} << page % kBlock;
    if (std::popcount(block.missed) < (block.fetched ? kMissesLater : kMissesAtFirst)) return {page, 0};
    block = {.fetched = true};
    const std::uint64_t start = page - page % kBlock, first = std::max(start, bounds.first);
    return {first, std::max(std::min(start + kBlock, bounds.end()), first) - first};
}

/// A walk usually ends where a part does, and the next part is somebody else's work.
Run SegmentPrefetcher::bounds_around(std::uint64_t page) const {
    const Layout& layout = plan_.layout;
    const std::uint64_t offset = page * page_size();
    const Layout::Extent extent = layout.extent_at(offset);
    if (layout.is_striped(offset) ||
        (layout.period < layout.size && layout.part_size(extent.member) < kShortestWalk))
        return {0, plan_.mapped_size() / page_size()};
    const std::uint64_t start = offset - offset % layout.period + layout.parts[extent.member].start;
    const std::uint64_t first = divide_up(start, page_size());
    return {first, divide_up(extent.end, page_size()) - first};
}

void SegmentPrefetcher::note(std::uint32_t rank, Prefetcher::Miss miss, FunctionRef<void(Run)> fetch) {
    const std::uint64_t page = miss.offset / page_size();
    const Run bounds = bounds_around(page);
    const std::size_t widest = std::min(farthest_, cache_pages_ / 8);
    auto found = by_rank_.find(rank);
    if (found == by_rank_.end()) found = by_rank_.emplace(rank, Walks{{page_size(), widest}}).first;
    auto& [walks, tiles] = found->second;
    if (tiles.follow(miss.offset, miss.need, miss.was_requested, bounds, widest, fetch)) return;

    std::uint64_t end = page + 1;
    walks.set_widest(widest);
    const bool is_walk = walks.note(miss, bounds, [&](Run pages) {
        if (pages.first == end) end = pages.end();
        fetch(pages);
    });
    if (miss.was_requested) return;
    tiles.note(miss.offset, miss.need, end);
    if (is_walk || widest < ScatterDetector::kBlock) return;
    fetch(streams_.note(page, miss.need, bounds));
    if (miss.need == Access::read) fetch(scatter_.note(page, bounds));
}

} // namespace yasmin::runtime
