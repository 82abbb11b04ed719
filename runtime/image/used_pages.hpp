#pragma once

#include <vector>

#include "base/fd.hpp"
#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// Finds the pages of this process that may hold anything but zeroes, without touching the others. Those are
/// anonymous, and neither in memory nor in swap. Where the kernel does not tell, every page counts as used.
class UsedPages {
public:
    /// Prepares for calls about these ranges.
    explicit UsedPages(std::span<const AddressRange> ranges);

    /// Visits those parts of `range`, in order. Does not allocate, lock or throw.
    void for_each_run(AddressRange range, FunctionRef<void(AddressRange)> visit) const;

private:
    /// These two take whole anonymous pages, and return how far they have got.
    std::uintptr_t scan(std::uintptr_t start, std::uintptr_t end,
                        FunctionRef<void(AddressRange)> visit) const;
    std::uintptr_t read(std::uintptr_t start, std::uintptr_t end,
                        FunctionRef<void(AddressRange)> visit) const;

    Fd page_map_;
    std::vector<AddressRange> anonymous_; // in order
};

} // namespace yasmin::runtime
