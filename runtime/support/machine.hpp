// Facts about the host that this process runs on.
#pragma once

#include <cstddef>
#include <string>

namespace yasmin::runtime {

std::size_t page_size();

/// The host's memory and swap, or the limit of this process's control group if that is less.
std::size_t host_memory();

} // namespace yasmin::runtime
