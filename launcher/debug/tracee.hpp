// A process that an inspector looks at.
#pragma once

#include <algorithm>
#include <memory>

#include "base/symbolizer.hpp"
#include "base/text.hpp"
#include "launcher/debug/bad_address.hpp"
#include "launcher/debug/stopped_process.hpp"

namespace yasmin::debug {

constexpr std::string_view kRuntime = "libyasmin.so";

using Frames = std::vector<CodeAddress>; ///< Innermost first.

struct Tracee {
    Snapshot snapshot;
    std::string executable;
    std::unique_ptr<StoppedProcess> process;
    std::map<pid_t, Frames> threads;
    // These two are for a crash in a Yasmin program.
    std::unique_ptr<SegmentTable> segments;
    LibraryState library;
};

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(), [&](auto start) { return text.starts_with(start); });
}

inline bool is_system(const CodeAddress& frame) {
    return starts_with_any(base_name(frame.path),
                           {"libc.so", "libpthread.so", "ld-linux", "[vdso]", "libstdc++.so", "libgcc_s.so"});
}

inline bool is_library(const CodeAddress& frame) {
    return is_system(frame) || base_name(frame.path).starts_with(kRuntime);
}

/// The first mapping of a library, or null.
inline const MappedRange* find_library(const MemoryMap& map, std::string_view name) {
    const auto found = std::find_if(map.begin(), map.end(), [&](const MappedRange& range) {
        return base_name(range.path).starts_with(name);
    });
    return found == map.end() ? nullptr : &*found;
}

/// Copies the record that a library's variable `Record::kSymbol` points to. False if there is none.
template <class Record>
bool read_record(StoppedProcess& process, const std::string& maps, std::string_view library, Record& record) {
    const MemoryMap map = parse_memory_map(maps);
    const MappedRange* const first = find_library(map, library);
    std::uint64_t address = first ? process.find_symbol(first->start, Record::kSymbol) : 0;
    return process.read(address, &address, sizeof address) && process.read(address, &record, sizeof record);
}

} // namespace yasmin::debug
