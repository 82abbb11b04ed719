#pragma once

#include <string>
#include <vector>

namespace yasmin {

struct Library {
    std::string name; ///< what the program asks the loader for
    std::string path; ///< where this host has it
};

/// Every library that `program` loads at its start with that LD_LIBRARY_PATH, less the C library's own,
/// which only work with their host's loader. Empty for a script or a static program. Throws if one
/// cannot be found.
std::vector<Library> needed_libraries(const std::string& program, const std::string& library_path);

} // namespace yasmin
