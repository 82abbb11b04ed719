// Memory that is shared only as a means, and that a program takes for its own: its variables, or what malloc
// gave it.
#pragma once

#include <vector>

#include "base/fd.hpp"
#include "runtime/image/page_file.hpp"

namespace yasmin::runtime {

/// From now on, a forked child gets a private copy of these pages, which map `file`. If they do not yet,
/// `map` sees to that while no thread can fork.
void copy_for_children(
    Fd file, std::vector<FilePages> ranges, FunctionRef<void()> map = [] {});

} // namespace yasmin::runtime
