// The running program's own file, as the loader has mapped it.
#pragma once

#include <vector>

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

struct Executable {
    AddressRange image;
    /// Whole pages, less those that the loader has made read-only.
    std::vector<AddressRange> writable;
};

Executable survey_executable();

/// The writable bytes from `first` on, in order, less those that belong to the loader or to a library: the
/// table through which library functions are called, and library variables such as `stdout`.
std::vector<AddressRange> own_variables_from(std::uintptr_t first);

} // namespace yasmin::runtime
