#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace yasmin::output {

struct PatternValues {
    std::string_view rank, host, job;
};

/// Replaces %r, %h, %j and %%. Any other % stays.
std::string expand_pattern(std::string_view pattern, const PatternValues& values);

/// Whether every rank gets a file of its own.
bool is_per_rank(std::string_view pattern);

/// Creates the file and the folders that lead to it, or empties it unless `append`. Throws an Error that
/// names it. Adds to `created` the paths that are new, each folder before what it holds.
Fd create_file(const std::string& path, bool append = false, std::vector<std::string>* created = nullptr);

} // namespace yasmin::output
