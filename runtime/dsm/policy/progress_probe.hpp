#pragma once

#include <deque>

#include "runtime/dsm/policy/miss.hpp"
#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// Tells threads that work on a set of pages from those that only spin on it, or have left it, by whether the
/// pages that they missed last still change.
class ProgressProbe {
public:
    explicit ProgressProbe(HostedSegments& segments) : segments_(segments) {}

    void note(const Miss& miss) {
        const Place page{miss.space.segment, miss.page() * page_size()};
        if (std::ranges::find(sample_, page) != sample_.end()) return;
        sample_.push_back(page);
        if (sample_.size() > kSample) sample_.pop_front();
    }
    void reset() { sample_.clear(); }

    /// Whether the sample differs from that of the last call.
    bool has_changed() {
        std::uint64_t hash = 0;
        contents_.resize(page_size());
        for (const Place page : sample_) {
            HostedSegment* const segment = segments_.find(page.segment);
            if (!segment || !segment->pages ||
                segment->pages->access(page.offset / page_size()) == Access::none)
                continue;
            segment->memory.read(page.offset, std::as_writable_bytes(std::span(contents_)));
            hash = mix(hash, std::hash<std::string>()(contents_));
        }
        return std::exchange(hash_, hash) != hash;
    }

private:
    static constexpr std::size_t kSample = 16;

    HostedSegments& segments_;
    std::deque<Place> sample_;
    std::string contents_;
    std::uint64_t hash_ = 0;
};

} // namespace yasmin::runtime
