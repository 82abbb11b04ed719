#include "base/memory_map.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "base/text.hpp"

namespace yasmin {

MemoryMap parse_memory_map(std::string_view text) {
    MemoryMap map;
    for (const std::string_view piece : split(text, "\n")) {
        const std::string line(piece);
        MappedRange range;
        char rights[5] = {};
        if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64, &range.start, &range.end,
                        rights, &range.offset) < 4)
            continue;
        range.readable = rights[0] == 'r';
        range.writable = rights[1] == 'w';
        range.executable = rights[2] == 'x';
        range.path = line.substr(std::min(line.find_first_of("/["), line.size()));
        map.push_back(std::move(range));
    }
    return map;
}

const MappedRange* range_holding(const MemoryMap& map, std::uint64_t address) {
    const auto found =
        std::find_if(map.begin(), map.end(), [&](const MappedRange& range) { return range.holds(address); });
    return found == map.end() ? nullptr : &*found;
}

} // namespace yasmin
