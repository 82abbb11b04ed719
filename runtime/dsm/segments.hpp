#pragma once

#include "runtime/dsm/pages.hpp"
#include "runtime/dsm/policy/prefetcher.hpp"

namespace yasmin::runtime {

/// A segment that spans hosts, as one host's engine sees it.
struct HostedSegment {
    const SegmentPlan plan;
    SegmentMemory& memory;
    std::unique_ptr<Pages> pages; // null for an explicit segment
    std::optional<SegmentPrefetcher> prefetcher;
    std::size_t ranks = 0; // of this host, that have it mapped
    bool retired = false;  // by one of those, so that it stays until it is reclaimed

    Host home_of(std::uint64_t offset) const { return plan.layout.home_of(offset).host; }
};

/// Finds a host's segments by name, and by their address in a rank.
class HostedSegments {
public:
    HostedSegment* find(Id id) {
        const auto found = by_id_.find(id);
        return found == by_id_.end() ? nullptr : &found->second;
    }
    /// Ranks in different groups may have different segments at one address.
    HostedSegment* find(LocalRank rank, std::uintptr_t address) const {
        const auto next = by_end_.upper_bound({rank, address});
        const bool found =
            next != by_end_.end() && next->first.first == rank && next->second->plan.base <= address;
        return found ? next->second : nullptr;
    }
    std::map<Id, HostedSegment>& all() { return by_id_; }

    HostedSegment& map(LocalRank rank, const SegmentPlan& plan, SegmentMemory& memory) {
        HostedSegment& segment = by_id_.try_emplace(plan.id, HostedSegment{plan, memory}).first->second;
        segment.ranks += by_end_.emplace(key_of(rank, segment), &segment).second;
        return segment;
    }
    /// The segment stays until it is erased.
    void unmap(LocalRank rank, HostedSegment& segment) {
        segment.ranks -= by_end_.erase(key_of(rank, segment));
    }
    void erase(Id id) { by_id_.erase(id); }

private:
    using Key = std::pair<LocalRank, std::uintptr_t>;

    static Key key_of(LocalRank rank, const HostedSegment& segment) {
        return {rank, segment.plan.base + segment.plan.mapped_size()};
    }

    std::map<Id, HostedSegment> by_id_;
    std::map<Key, HostedSegment*> by_end_;
};

/// Erases the entries of one segment, or of some bytes in it, from a map whose keys are places.
template <class Map>
void erase_places(Map& map, Id segment, std::uint64_t start = 0, std::uint64_t end = UINT64_MAX) {
    map.erase(map.lower_bound({segment, start}), map.lower_bound({segment, end}));
}

} // namespace yasmin::runtime
