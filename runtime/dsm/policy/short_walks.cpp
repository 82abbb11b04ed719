#include "runtime/dsm/policy/short_walks.hpp"

#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kMostStreams = 8192;
constexpr std::uint64_t kLongestStream = 64, kLongestStride = 256; // in pages

} // namespace

Run StreamDetector::note(std::uint64_t page, Access need, Run bounds) {
    const auto found = streams_.extract(page);
    const std::uint64_t length = found && found.mapped().need == need ? found.mapped().length : 0;
    const std::uint64_t end = std::max(std::min(page + 1 + length / 2, bounds.end()), page + 1);
    if (streams_.size() == kMostStreams) streams_.clear();
    streams_[end] = {std::min(length + end - page, kLongestStream), need};
    return {page + 1, end - page - 1};
}

bool TileDetector::follow(std::uint64_t offset, Access need, bool was_requested, Run bounds,
                          std::uint64_t widest, FunctionRef<void(Run)> fetch) {
    for (Tile& tile : tiles_) {
        if (tile.need != need || tile.width < 2 || tile.stride == 0 || offset <= tile.start) continue;
        const std::uint64_t way = offset - tile.start;
        if (way > tile.rows * tile.stride || way % tile.stride != 0) continue;
        if (way < tile.rows * tile.stride && !was_requested) { // another host wants these rows too
            tile = {};
            return false;
        }
        tile.start = offset;
        tile.rows = std::max<std::uint64_t>(std::min(2 * tile.rows, widest / tile.width), 1);
        tile.used = ++misses_;
        for (std::uint64_t row = 0; row < tile.rows; ++row) {
            const std::uint64_t first = (offset + row * tile.stride) / page_size();
            if (first >= bounds.end()) break;
            fetch({first, std::min({tile.width, widest, bounds.end() - first})});
        }
        return true;
    }
    return false;
}

void TileDetector::note(std::uint64_t offset, Access need, std::uint64_t end) {
    const std::uint64_t page = offset / page_size();
    Tile *nearest = nullptr, *oldest = tiles_.data();
    for (Tile& tile : tiles_) {
        if (tile.used < oldest->used) oldest = &tile;
        if (tile.need == need && tile.start < offset && page - tile.start / page_size() <= kLongestStride &&
            (!nearest || tile.start > nearest->start))
            nearest = &tile;
    }
    if (!nearest) return void(*oldest = {need, offset, 0, end - page, 1, ++misses_});
    const std::uint64_t first = nearest->start / page_size();
    if (page <= first + nearest->width) return void(nearest->width = std::max(nearest->width, end - first));
    *nearest = {need, offset, offset - nearest->start, end - page, 1, ++misses_};
}

} // namespace yasmin::runtime
