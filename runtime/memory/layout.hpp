#pragma once

#include <vector>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Which member of a group is home to each byte of a segment. The parts follow each other, and repeat
/// for as long as the segment is longer than all of them, unless stripes follow them.
struct Layout {
    struct Part {
        std::uint64_t start = 0;
        std::uint32_t rank = 0; // in the job
        std::uint32_t host = 0;

        void fields(auto& visit) { visit(start, rank, host); }
    };
    /// The bytes up to `end` belong to `member`.
    struct Extent {
        std::size_t member;
        std::uint64_t end;
    };

    std::vector<Part> parts; // by member
    std::uint64_t period = 0;
    std::uint64_t size = 0;
    /// If there are any, the bytes from `period` on are dealt to these members in turn, in stripes.
    std::vector<std::uint32_t> stripe_homes;

    static constexpr std::uint64_t kStripe = 1 << 20;
    bool is_striped(std::uint64_t offset) const { return offset >= period && !stripe_homes.empty(); }

    /// `offset` must be less than `size`.
    Extent extent_at(std::uint64_t offset) const;
    const Part& home_of(std::uint64_t offset) const { return parts[extent_at(offset).member]; }
    /// The length of a member's first part.
    std::uint64_t part_size(std::size_t member) const;
    /// All the bytes that a member is home to, in a layout without stripes.
    std::uint64_t bytes_of_member(std::size_t member) const;
    /// Those of the members, sorted, and each once.
    std::vector<std::uint32_t> hosts() const;

    void fields(auto& visit) { visit(parts, period, size, stripe_homes); }
};

} // namespace yasmin::runtime
