#pragma once

#include <vector>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Which member of a group is home to each byte of a segment. The parts follow each other, and repeat
/// for as long as the segment is longer than all of them, unless striped areas follow them.
struct Layout {
    struct Part {
        std::uint64_t start = 0;
        std::uint32_t rank = 0; // in the job
        std::uint32_t host = 0;

        void fields(auto& visit) { visit(start, rank, host); }
    };
    static constexpr std::uint64_t kStripe = 1 << 20;
    /// Its bytes are dealt to some members in turn, a stripe at a time.
    struct StripedArea {
        std::uint64_t start = 0;
        std::vector<std::uint32_t> homes;

        std::uint64_t row() const { return homes.size() * kStripe; }
        void fields(auto& visit) { visit(start, homes); }
    };
    /// The bytes up to `end` belong to `member`.
    struct Extent {
        std::size_t member;
        std::uint64_t end;
    };

    std::vector<Part> parts; // by member
    std::uint64_t period = 0;
    std::uint64_t size = 0;
    std::vector<StripedArea> striped_areas; // which follow each other from `period` on

    bool is_striped(std::uint64_t offset) const { return offset >= period && !striped_areas.empty(); }
    /// The offset must be striped.
    const StripedArea& area_at(std::uint64_t offset) const;

    /// `offset` must be less than `size`.
    Extent extent_at(std::uint64_t offset) const;
    const Part& home_of(std::uint64_t offset) const { return parts[extent_at(offset).member]; }
    /// The length of a member's first part.
    std::uint64_t part_size(std::size_t member) const;
    /// All the bytes that a member is home to, in a layout without stripes.
    std::uint64_t bytes_of_member(std::size_t member) const;
    /// Those of the members, sorted, and each once.
    std::vector<std::uint32_t> hosts() const;

    void fields(auto& visit) { visit(parts, period, size, striped_areas); }
};

} // namespace yasmin::runtime
