// Facts about the host that this process runs on.
#pragma once

#include <cstddef>
#include <string>

namespace yasmin::runtime {

std::size_t page_size();

} // namespace yasmin::runtime
