#pragma once

#include <string>

#include "runtime/heap/arena.hpp"

namespace yasmin::runtime {

/// Tells the programmer about a bad free at `block`, in the part of the rank `owner`. A reallocation counts
/// as a free.
std::string describe_bad_free(const void* block, Arena::BadFree bad, std::uint32_t owner);

} // namespace yasmin::runtime
