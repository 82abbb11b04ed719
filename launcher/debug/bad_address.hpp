// What is known of an address that a rank has crashed on, and the cure. Does no I/O.
// A text has no final newline, and is empty if nothing is known.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/memory_map.hpp"
#include "base/segment_table.hpp"
#include "launcher/debug/messages.hpp"

namespace yasmin::debug {

/// For an address that is next to one of the rank's own segments, or in one that it cannot reach.
std::string explain_by_segments(std::uint64_t address, bool is_mapped, const SegmentTable& segments);

/// What the C library was doing, in a crash inside it.
struct LibraryState {
    std::vector<std::uint64_t> operands; ///< Values that it was working on.
    std::string complaint;               ///< What it printed before it aborted.
};

/// For a crash in the C library's `call`, such as free.
std::string explain_wrong_allocator(std::string_view call, const LibraryState& library,
                                    const SegmentTable& segments);

/// Whether the crash is on an address at which the rank has nothing, and not a null pointer or a stack
/// overflow.
bool may_be_foreign(const Target& crash, const MemoryMap& map);

/// What a process has at the address, if anything. `stack_tops` has an address near the top of each stack
/// but the main thread's.
std::optional<Owner::Memory> memory_at(std::uint64_t address, const MemoryMap& map,
                                       std::span<const std::uint64_t> stack_tops);

/// `who` names a global rank and its host.
std::string explain_by_owners(std::uint64_t address, std::span<const Owner> owners,
                              const std::function<std::string(int)>& who);

} // namespace yasmin::debug
