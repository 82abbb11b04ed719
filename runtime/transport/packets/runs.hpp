#pragma once

#include <algorithm>

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::transport {

/// Sorts the large transfers towards one node into runs. Those of one run touch different bytes, and may
/// take effect in any order. Does no I/O.
class Runs {
public:
    /// Adds a transfer, and tells whether it belongs to the same run as the one before it.
    bool extend(Place place, std::size_t size, Order order) {
        const Range range{place.segment, place.offset, place.offset + size};
        const auto overlaps = [&](const Range& other) {
            return other.segment == range.segment && other.start < range.end && range.start < other.end;
        };
        const bool joins = order == Order::loose && !open_.empty() && open_.size() < kMaxRanges &&
                           std::none_of(open_.begin(), open_.end(), overlaps);
        if (!joins) {
            end();
            ++number_;
        }
        if (joins && open_.back().segment == range.segment && open_.back().end == range.start) {
            open_.back().end = range.end;
        } else if (order == Order::loose) {
            open_.push_back(range);
        }
        return joins;
    }

    /// The next transfer starts a run.
    void end() { open_.clear(); }
    /// That of the last transfer's run, from 1.
    std::uint64_t number() const { return number_; }

private:
    static constexpr std::size_t kMaxRanges = 64;

    struct Range {
        Id segment;
        std::uint64_t start, end;
    };

    std::vector<Range> open_; // what the run covers, if it may still grow
    std::uint64_t number_ = 0;
};

} // namespace yasmin::runtime::transport
