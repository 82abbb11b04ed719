#pragma once

#include <map>

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// An access level for every address, at first none.
class RightsMap {
public:
    void set(AddressRange range, Access access) {
        const Access after = interval_at(range.start + range.size)->second;
        levels_.erase(levels_.lower_bound(range.start), levels_.upper_bound(range.start + range.size));
        if (interval_at(range.start)->second != access) levels_[range.start] = access;
        if (after != access) levels_[range.start + range.size] = after;
    }
    void clear() { levels_ = {{0, Access::none}}; }

    /// The first interval in `range` that has more than `level`. Empty if there is none.
    AddressRange first_above(AddressRange range, Access level) const {
        const std::uintptr_t end = range.start + range.size;
        auto from = interval_at(range.start);
        while (from != levels_.end() && from->first < end && from->second <= level) ++from;
        if (range.size == 0 || from == levels_.end() || from->first >= end) return {};
        auto to = from;
        while (to->first < end && to->second > level) ++to;
        const std::uintptr_t start = std::max(from->first, range.start);
        return {start, std::min(to->first, end) - start};
    }

    /// How many intervals of one level there are.
    std::size_t intervals() const { return levels_.size(); }

private:
    using Levels = std::map<std::uintptr_t, Access>;

    Levels::const_iterator interval_at(std::uintptr_t address) const {
        return std::prev(levels_.upper_bound(address));
    }

    Levels levels_{{0, Access::none}}; // by where each interval starts; no range may start at 0
};

} // namespace yasmin::runtime
