#include "runtime/rank/handles.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/rank/runtime.hpp"

namespace yasmin::runtime {
namespace {

// From the top, a handle has a tag that no address has, its kind, a serial number and its slot.
constexpr std::uintptr_t kTag = 0x5c1;
constexpr int kTagShift = 52, kKindShift = 48, kSerialShift = 16;

constexpr struct {
    const char *noun, *if_null, *closed_by;
} kKinds[] = {
    {"group", "a rank that a split leaves out gets NULL, and must skip the group's calls", "sci_group_free"},
    {"segment", "create it first, and check the result", "sci_destroy_distr_seg"},
    {"counter", "create it first, and check the result", "sci_counter_destroy"},
    {"heap", "create it first, and check the result", "sci_group_heap_destroy"},
};

std::mutex changing;

} // namespace

constinit HandleTable handle_table;

void* HandleTable::open(Kind kind, void* object) {
    const std::scoped_lock guard(changing);
    const std::size_t slot = std::find(keys_, keys_ + used_, 0) - keys_;
    if (slot == kSlots) fail("a rank cannot have more than {} groups, segments, counters and heaps", kSlots);
    used_ = std::max(used_, slot + 1);
    auto* handle =
        reinterpret_cast<void*>(kTag << kTagShift | static_cast<std::uintptr_t>(kind) << kKindShift |
                                std::uintptr_t{++serial_} << kSerialShift | slot);
    objects_[slot] = object;
    keys_[slot] = key_of(kind, handle);
    return handle;
}

void HandleTable::close(const void* handle) {
    const std::scoped_lock guard(changing);
    keys_[slot_of(handle)] = 0;
}

void HandleTable::clear() { std::fill_n(keys_, used_, 0); }

void HandleTable::refuse(Kind kind, const void* handle) {
    if (!Runtime::if_running()) Runtime::refuse_call();
    const auto& wanted = kKinds[static_cast<int>(kind)];
    if (!handle) misuse(SCI_ERR_ARGUMENT, "the {} is NULL; {}", wanted.noun, wanted.if_null);
    const std::uintptr_t given =
        (reinterpret_cast<std::uintptr_t>(handle) >> kKindShift) - (kTag << (kTagShift - kKindShift));
    if (given >= std::size(kKinds)) {
        misuse(SCI_ERR_ARGUMENT, "{} is not a {}; pass the handle that its creation gave this rank", handle,
               wanted.noun);
    }
    if (&kKinds[given] != &wanted) {
        misuse(SCI_ERR_ARGUMENT, "the handle is that of a {}; pass that of a {}", kKinds[given].noun,
               wanted.noun);
    }
    misuse(SCI_ERR_ARGUMENT,
           "the {} no longer exists, or the handle is another rank's; use this rank's own, and call {} last",
           wanted.noun, wanted.closed_by);
}

} // namespace yasmin::runtime
