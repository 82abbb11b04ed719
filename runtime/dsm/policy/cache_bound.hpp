#pragma once

#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// Keeps the pages that a host holds for other homes within a limit, by evicting from the segment with most.
class CacheBound {
public:
    explicit CacheBound(HostedSegments& segments) : segments_(segments) {}

    void note_arrival(std::size_t pages) { arrived_ += pages; }
    /// Has the next `enforce` look, though nothing may have arrived.
    void note_lower_limit() { arrived_ += segments_.all().size(); }

    /// Costs a step for each segment.
    CacheUse use() const {
        CacheUse all;
        for (const auto& [id, segment] : segments_.all()) {
            const CacheUse own = segment.pages ? segment.pages->cache_use() : CacheUse();
            all = {all.copies + own.copies, all.twins + own.twins, all.fixed + own.fixed};
        }
        return all;
    }

    void enforce(std::size_t limit) {
        // Looking costs a step for each segment, which as many pages pay for.
        if (arrived_ < std::max<std::size_t>(1, std::min(segments_.all().size(), limit / 16))) return;
        arrived_ = 0;
        while (shrink_fullest(limit)) {
        }
    }

    bool has_been_full() const { return has_been_full_; }

private:
    /// False if there is room, or all its pages are in use.
    bool shrink_fullest(std::size_t limit) {
        std::size_t total = 0;
        Pages* fullest = nullptr;
        for (auto& [id, segment] : segments_.all()) {
            if (!segment.pages) continue;
            total += segment.pages->cached();
            if (!fullest || segment.pages->cached() > fullest->cached()) fullest = segment.pages.get();
        }
        if (total <= limit) return false;
        has_been_full_ = true;
        const std::size_t before = fullest->cached();
        fullest->shrink_cache(before - std::min(before, total - limit));
        return fullest->cached() < before;
    }

    HostedSegments& segments_;
    std::size_t arrived_ = 0; // about, since the last look
    bool has_been_full_ = false;
};

} // namespace yasmin::runtime
