#pragma once

#include <algorithm>

#include "runtime/include/yasmin.h"
#include "runtime/memory/layout.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {

/// All that the members of a segment and their servers agree on.
///
/// On each host a segment is one sparse memory file: its bytes, and then its metadata area. That holds a word
/// for each place where a lock could lie and for each page's token, and for a heap the bookkeeping of each
/// member's part, and last a page that counts who has retired the segment. None of that ever crosses the
/// network.
struct SegmentPlan {
    static constexpr std::size_t kLockSize = 8;

    Id id = 0;
    int kind = SCI_COHERENT;
    std::uintptr_t base = 0;
    Layout layout;
    std::uint64_t bookkeeping_per_member = 0;

    bool spans_hosts() const {
        return std::any_of(layout.parts.begin(), layout.parts.end(),
                           [&](const Layout::Part& part) { return part.host != layout.parts[0].host; });
    }

    /// Whether its pages move between hosts, if it spans any.
    bool is_paged() const { return kind != SCI_EXPLICIT; }
    /// Whether its writes reach other hosts only through synchronisation.
    bool is_lazy() const { return kind == SCI_RELEASE; }

    /// A heap has an arena for each member's part, and then one for each striped area. That is as large as a
    /// part, since it hands out one host's share of each block, and lies on the area's first host.
    std::size_t arenas() const { return layout.parts.size() + layout.striped_areas.size(); }
    std::size_t arena_at(std::uint64_t offset) const {
        if (!layout.is_striped(offset)) return layout.extent_at(offset).member;
        return layout.parts.size() + (&layout.area_at(offset) - layout.striped_areas.data());
    }
    /// Null for the arena of a part.
    const Layout::StripedArea* area_of(std::size_t arena) const {
        return arena < layout.parts.size() ? nullptr : &layout.striped_areas[arena - layout.parts.size()];
    }
    std::uint64_t start_of_arena(std::size_t arena) const {
        return area_of(arena) ? area_of(arena)->start : layout.parts[arena].start;
    }
    std::uint32_t host_of_arena(std::size_t arena) const {
        return layout.parts[area_of(arena) ? area_of(arena)->homes[0] : arena].host;
    }

    /// That of the lock's page.
    std::uint32_t home_of_lock(std::uint64_t offset) const {
        return layout.home_of(offset - offset % page_size()).host;
    }
    /// How much of a segment has its lock words in one page.
    static std::size_t bytes_per_lock_page() { return page_size() / sizeof(std::uint32_t) * kLockSize; }
    std::size_t mapped_size() const { return round_up(std::max<std::size_t>(layout.size, 1), page_size()); }
    std::size_t lock_words_size() const {
        return divide_up(mapped_size(), bytes_per_lock_page()) * page_size();
    }
    std::size_t page_tokens_size() const {
        return round_up(mapped_size() / page_size() * sizeof(std::uint32_t), page_size());
    }
    std::size_t metadata_size() const {
        return lock_words_size() + page_tokens_size() + arenas() * bookkeeping_per_member + page_size();
    }
    std::size_t file_size() const { return mapped_size() + metadata_size(); }

    void fields(auto& visit) { visit(id, kind, base, layout, bookkeeping_per_member); }
};

} // namespace yasmin::runtime
