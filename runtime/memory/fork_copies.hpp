// Memory that is shared only as a means, and that a program takes for its own: its variables, or what malloc
// gave it.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/fd.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Whole pages of this process, and where they lie in a memory file.
struct FilePages {
    std::byte* start = nullptr;
    std::size_t size = 0;
    off_t in_file = 0;
};

/// From now on, a forked child gets a private copy of these pages, which map `file`. If they do not yet,
/// `map` sees to that while no thread can fork.
void copy_for_children(
    Fd file, std::vector<FilePages> ranges, FunctionRef<void()> map = [] {});

/// Repeats SYS_pread64 or SYS_pwrite64 until all is moved. The kernel is called directly, since the pages may
/// hold AddressSanitizer's red zones.
bool transfer(long call, int file, FilePages pages);

} // namespace yasmin::runtime
