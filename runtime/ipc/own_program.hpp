// The programs that lie beside the library, and that a host's first rank starts.
#pragma once

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace yasmin::runtime {

/// Returns once the program has called `detach_from_rank`.
void start_own_program(std::vector<std::string> words, const Fd& input);

/// Goes on in a process that is no child for the rank's `wait` to find, that outlasts any signal which the
/// ranks may catch, and that may open as many descriptors as it can get.
void detach_from_rank();

} // namespace yasmin::runtime
