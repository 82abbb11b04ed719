#pragma once

#include "runtime/dsm/platform.hpp"

namespace yasmin::runtime {

/// A segment's pages, or the locks that lie in them.
struct Space {
    Id segment = 0;
    bool of_locks = false;

    auto operator<=>(const Space&) const = default;
};

/// A thread needs a page, or a lock's token, that its host lacks.
struct Miss {
    ThreadId thread;
    Space space;
    std::uint64_t offset = 0; // of the lock, or of the page's start
    Access need = Access::read;
    bool may_hold_lock = true;

    std::uint64_t page() const { return offset / page_size(); }
};

} // namespace yasmin::runtime
