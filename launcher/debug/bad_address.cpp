#include "launcher/debug/bad_address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"

namespace yasmin::debug {
namespace {

using Entry = SegmentTable::Entry;
using Memory = Owner::Memory;

constexpr std::uint64_t kSegmentAlignment = 2 << 20;
/// This close to null, the stack pointer or a segment, an address has no other explanation.
constexpr std::uint64_t kNear = 64 << 10;
/// What the C library's allocator keeps in front of a block.
constexpr std::uint64_t kChunkHeader = 16;

std::string describe(const Entry& segment) {
    if (segment.is_heap) return fmt::format("the heap at {:#x}", segment.start);
    return fmt::format("the segment of {} at {:#x}", counted(segment.size, "byte"), segment.start);
}

/// 0 inside it.
std::uint64_t distance(std::uint64_t address, const Entry& segment) {
    if (address < segment.start) return segment.start - address;
    return address - segment.start < segment.size ? 0 : address - segment.start - segment.size + 1;
}

const Entry* nearest_existing(std::uint64_t address, const SegmentTable& segments, std::uint64_t within) {
    const Entry* nearest = nullptr;
    for (const Entry& entry : segments.entries) {
        if (!entry.exists() || distance(address, entry) > within) continue;
        nearest = &entry;
        within = distance(address, entry);
    }
    return nearest;
}

const Entry* last_destroyed(std::uint64_t address, const SegmentTable& segments) {
    const Entry* last = nullptr;
    for (const Entry& entry : segments.entries) {
        if (entry.destroyed > (last ? last->destroyed : 0) && distance(address, entry) == 0) last = &entry;
    }
    return last;
}

std::string explain_overrun(std::uint64_t address, const Entry& segment) {
    const bool is_before = address < segment.start;
    const std::uint64_t bytes = distance(address, segment) - !is_before;
    return fmt::format("{:#x} is {} {} of {}\ncheck the index, and the size that the {} was made with",
                       address, bytes == 0 ? "just" : counted(bytes, "byte"),
                       is_before ? "before the start" : "past the end", describe(segment),
                       segment.is_heap ? "block" : "segment");
}

bool is_runtimes_file(const MappedRange& range) { return range.path.starts_with("/memfd:yasmin"); }
bool is_other_file(const MappedRange& range) {
    return range.path.starts_with('/') && !is_runtimes_file(range);
}

/// A program's or library's file also has code mapped, which a file of data has not.
bool is_image(const MappedRange& range, const MemoryMap& map) {
    return is_other_file(range) && std::any_of(map.begin(), map.end(), [&](const MappedRange& other) {
               return other.executable && other.path == range.path;
           });
}

struct Advice {
    std::string_view place, cure;
};

Advice advice_for(Memory memory) {
    constexpr std::string_view kShareObject =
        "put what other ranks use in a segment, or allocate it with sci_heap_malloc or yasmin::make";
    constexpr std::string_view kShareBlock =
        "allocate what other ranks use with sci_heap_malloc; in C++ use yasmin::vector, yasmin::string, "
        "yasmin::make or yasmin::Allocator";
    switch (memory) {
        case Memory::stack: return {"on that rank's stack", kShareObject};
        case Memory::thread_stack: return {"on the stack of one of that rank's threads", kShareObject};
        case Memory::globals: return {"among that rank's globals", kShareObject};
        case Memory::symmetric:
            return {"among that PE's symmetric globals",
                    "a symmetric address is valid only in its own PE; pass on an offset, or use shmem_ptr"};
        case Memory::malloc: return {"in memory from that rank's malloc or new", kShareBlock};
        case Memory::anonymous: return {"in memory from that rank's malloc, new or mmap", kShareBlock};
        case Memory::file:
            return {"in a file that the rank has mapped",
                    "map the file in each rank and share offsets, or read it into a segment"};
        case Memory::constants:
            return {
                "among that rank's constant globals, such as vtables and string literals",
                "keep objects with virtual functions, std::shared_ptr and pointers to literals out of shared "
                "memory; store an enum, an index or a copy instead"};
        default:
            return {
                "in that rank's code",
                "keep function pointers and std::function out of shared memory; store an enum or an index "
                "instead"};
    }
}

} // namespace

std::string explain_by_segments(std::uint64_t address, bool is_mapped, const SegmentTable& segments) {
    const Entry* const nearest = nearest_existing(address, segments, kSegmentAlignment);
    if (nearest && distance(address, *nearest) == 0) {
        if (is_mapped) return "";
        return fmt::format(
            "{:#x} lies in {}, which this process has not mapped\n"
            "a forked child has no memory that spans hosts; make a private copy before fork",
            address, describe(*nearest));
    }
    const Entry* const destroyed = last_destroyed(address, segments);
    if (nearest && !is_mapped && (!destroyed || distance(address, *nearest) <= kNear))
        return explain_overrun(address, *nearest);
    if (!destroyed) return "";
    return fmt::format(
        "{:#x} lies in {}, which this rank has destroyed\n"
        "use no pointer into it after its destructor, the call that destroys it, or finalising",
        address, describe(*destroyed));
}

std::string explain_wrong_allocator(std::string_view call, const LibraryState& library,
                                    const SegmentTable& segments) {
    constexpr std::string_view kCure =
        "a shared block takes sci_heap_free, sci_heap_realloc, yasmin::destroy or shmem_free, as it was "
        "allocated";
    for (const std::uint64_t address : library.operands) {
        if (const Entry* const segment = nearest_existing(address, segments, kChunkHeader))
            return fmt::format("{} was given shared memory, in {}\n{}", call, describe(*segment), kCure);
    }
    // The first checks leave no trace of the pointer.
    const bool is_unknown =
        contains(library.complaint, "invalid pointer") || contains(library.complaint, "invalid size");
    if (!is_unknown || std::none_of(std::begin(segments.entries), std::end(segments.entries),
                                    [](const Entry& entry) { return entry.exists(); }))
        return "";
    return fmt::format("{} was given a pointer that malloc does not know, perhaps to shared memory\n{}", call,
                       kCure);
}

bool may_be_foreign(const Target& crash, const MemoryMap& map) {
    const bool is_overflow = crash.stack_pointer != 0 && (!range_holding(map, crash.stack_pointer) ||
                                                          crash.stack_pointer - crash.address < kNear);
    return crash.signal == SIGSEGV && crash.code == SEGV_MAPERR && crash.address >= kNear && !is_overflow;
}

std::optional<Memory> memory_at(std::uint64_t address, const MemoryMap& map,
                                std::span<const std::uint64_t> stack_tops) {
    const MappedRange* const range = range_holding(map, address);
    if (!range) return std::nullopt;
    // Variables that start as zeroes follow their file, and so do those that the runtime has made symmetric.
    const MappedRange* const before = range_holding(map, range->start - 1);
    const bool follows_image = before && !before->executable && is_image(*before, map);
    if (is_runtimes_file(*range)) {
        if (follows_image) return Memory::symmetric;
        if ((range->start - range->offset) % kSegmentAlignment == 0) return Memory::segment;
        return std::nullopt;
    }
    if (!range->readable) return std::nullopt;
    if (range->path == "[stack]") return Memory::stack;
    if (range->path == "[heap]") return Memory::malloc;
    if (range->executable) return Memory::code;
    if (is_image(*range, map)) return range->writable ? Memory::globals : Memory::constants;
    if (is_other_file(*range)) return Memory::file;
    // The kernel joins neighbouring mappings, so a block may lie above a stack in the same range.
    for (const std::uint64_t top : stack_tops) {
        if (range->holds(top) && address <= top) return Memory::thread_stack;
    }
    return follows_image ? Memory::globals : Memory::anonymous;
}

std::string explain_by_owners(std::uint64_t address, std::span<const Owner> owners,
                              const std::function<std::string(int)>& who) {
    if (owners.empty()) return "";
    const Owner& first = *std::min_element(owners.begin(), owners.end(), [](const Owner& a, const Owner& b) {
        return a.global_rank < b.global_rank;
    });
    if (first.memory == Memory::segment) {
        return fmt::format(
            "{:#x} lies in a segment or heap that {} has, and this rank has not\n"
            "make it on a group that includes every rank that uses it",
            address, who(first.global_rank));
    }
    const std::string others = owners.size() == 1 ? ""
                                                  : fmt::format(" (or to {} with memory there)",
                                                                counted(owners.size() - 1, "other rank"));
    const Advice advice = advice_for(first.memory);
    return fmt::format("{:#x} is private to {}{}: it lies {}\n{}", address, who(first.global_rank), others,
                       advice.place, advice.cure);
}

} // namespace yasmin::debug
