// The handles of yasmin.h. Each is a number that this rank gives out only once, so a call can tell one that
// is stale or of another kind, and never follows a wild pointer.
#pragma once

#include <cstdint>

#include "runtime/include/yasmin.h"

namespace yasmin::runtime {

class Group;
class Heap;
struct OwnedSegment;

/// Thread-safe. Finding takes no latch.
class HandleTable {
public:
    enum class Kind : std::uint8_t { group, segment, counter, heap };

    void* open(Kind kind, void* object);
    void close(const void* handle);
    /// For the end of the runtime, and for a forked child.
    void clear();

    bool is_open(Kind kind, const void* handle) const {
        return keys_[slot_of(handle)] == key_of(kind, handle);
    }
    void* object_of(const void* handle) const { return objects_[slot_of(handle)]; }
    /// Throws an ApiError that says why the handle is not open.
    [[noreturn, gnu::cold]] static void refuse(Kind kind, const void* handle);

private:
    using Slot = std::uint16_t;
    static constexpr std::size_t kSlots = 1 << 16;

    static Slot slot_of(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }
    /// That of NULL is not 0, which a free slot has.
    static std::uintptr_t key_of(Kind kind, const void* handle) {
        return reinterpret_cast<std::uintptr_t>(handle) + 0x5c10'0001 + static_cast<std::uint8_t>(kind);
    }

    std::uintptr_t keys_[kSlots]{};
    void* objects_[kSlots]{};
    std::size_t used_ = 0; // no slot from here on was ever open
    std::uint32_t serial_ = 0;
};

[[gnu::visibility("hidden")]] extern constinit HandleTable handle_table;

template <HandleTable::Kind kind, class Target>
struct HandleTo {
    static constexpr HandleTable::Kind kKind = kind;
    using Object = Target;
};
template <class Handle>
struct HandleTraits;
template <>
struct HandleTraits<sci_group_p> : HandleTo<HandleTable::Kind::group, Group> {};
template <>
struct HandleTraits<sci_distr_seg_p> : HandleTo<HandleTable::Kind::segment, OwnedSegment> {};
/// A counter is a segment of one word, at its group's first member.
template <>
struct HandleTraits<sci_counter_p> : HandleTo<HandleTable::Kind::counter, OwnedSegment> {};
template <>
struct HandleTraits<sci_heap_p> : HandleTo<HandleTable::Kind::heap, Heap> {};

template <class Handle>
Handle open_handle(typename HandleTraits<Handle>::Object& object) {
    return static_cast<Handle>(handle_table.open(HandleTraits<Handle>::kKind, &object));
}

inline void close_handle(const void* handle) { handle_table.close(handle); }

/// Never true unless the runtime is running.
template <class Handle>
bool is_open(Handle handle) {
    return handle_table.is_open(HandleTraits<Handle>::kKind, handle);
}

/// Throws an ApiError unless the handle is open.
template <class Handle>
typename HandleTraits<Handle>::Object& object_of(Handle handle) {
    if (!is_open(handle)) HandleTable::refuse(HandleTraits<Handle>::kKind, handle);
    return *static_cast<typename HandleTraits<Handle>::Object*>(handle_table.object_of(handle));
}

} // namespace yasmin::runtime
