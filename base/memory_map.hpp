// A process's mappings, as /proc/PID/maps lists them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

struct MappedRange {
    std::uint64_t start = 0, end = 0, offset = 0;
    bool readable = false, writable = false, executable = false;
    std::string path; ///< A file's, a name such as "[stack]", or empty.

    bool holds(std::uint64_t address) const { return start <= address && address < end; }
};

/// In the order of their addresses.
using MemoryMap = std::vector<MappedRange>;

MemoryMap parse_memory_map(std::string_view text);

/// Null if nothing is mapped there.
const MappedRange* range_holding(const MemoryMap& map, std::uint64_t address);

} // namespace yasmin
