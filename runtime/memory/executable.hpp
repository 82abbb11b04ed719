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

/// The bytes among the writable ones that belong to the loader or to a library, in no order: the table
/// through which library functions are called, and library variables such as `stdout`.
std::vector<AddressRange> foreign_bytes_of_executable();

/// Whether all bytes are zero. They may include the red zones that AddressSanitizer puts between variables.
bool is_blank(Bytes variables);

} // namespace yasmin::runtime
