#include "runtime/dsm/policy/refetch_detector.hpp"

#include <bit>

namespace yasmin::runtime {
namespace {

constexpr std::size_t kSamplesInCache = 1024, kMarks = 1 << 17;
constexpr std::size_t kMostHarmless = 7;
// Half of the cache must have been refetched, but for a large one this many pages are enough.
constexpr std::size_t kEnoughPages = 1 << 14, kFewestSamples = 16;

} // namespace

RefetchDetector::RefetchDetector(std::size_t cache_pages, std::size_t ranks)
    : sampling_(std::bit_ceil(cache_pages / kSamplesInCache)),
      harmless_evictions_(std::min(1 + ranks, kMostHarmless)) {}

void RefetchDetector::note_eviction(Id segment, Run pages, std::size_t cache_pages) {
    if (are_many_) return;
    marks_.resize(kMarks);
    for (std::uint64_t page = pages.first; page < pages.end(); ++page) {
        const std::uint64_t choice = PlaceHash()({segment, page});
        if ((choice & (sampling_ - 1)) != 0) continue;
        const std::uint64_t hash = mix(choice, page);
        const std::uint16_t tag = hash >> 51;
        Mark& mark = marks_[hash % kMarks];
        if (mark.tag != tag) mark = {tag, 0};
        mark.evictions < harmless_evictions_ ? void(++mark.evictions) : void(++refetches_);
    }
    are_many_ = refetches_ >= std::max(std::min(cache_pages / 2, kEnoughPages) / sampling_, kFewestSamples);
}

} // namespace yasmin::runtime
