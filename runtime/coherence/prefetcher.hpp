#pragma once

#include "runtime/coherence/page_table.hpp"

namespace yasmin::runtime {

/// Finds sequential and strided walks among the faults on a segment, and says what to fetch ahead of them.
/// A walk is trusted about as far as it has already gone, so at most half of what is fetched is wasted.
/// A walk that starts again, as over the boundary of a stencil, is expected to go as far as last time.
class Prefetcher {
public:
    struct Miss {
        std::uint64_t page = 0;
        Access need = Access::read;
        bool was_on_its_way = false;
    };

    /// Notes a fault, and calls `fetch` for the pages within `bounds` that should follow it.
    void note(Miss miss, Run bounds, FunctionRef<void(Run)> fetch);

    /// The most pages to be ahead by.
    void limit_window(std::int64_t pages) { widest_ = std::max<std::int64_t>(pages, 1); }

private:
    struct Walk {
        Access need = Access::none;
        std::int64_t first = 0, last = 0, stride = 0;
        std::int64_t window = 1; // in strides, from `last` on
        std::uint64_t used = 0;
        int repeats = 0;

        /// How many strides after `last` the page lies, if within the window or just past it; else 0.
        std::int64_t steps_to(std::int64_t page) const;
    };

    Walk& walk_for(Miss miss);

    std::array<Walk, 16> walks_{};
    std::uint64_t faults_ = 0;
    std::int64_t widest_ = 256;
};

} // namespace yasmin::runtime
