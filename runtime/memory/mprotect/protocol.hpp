// What passes between the two ends of the mprotect back end.
//
// A thread that faults claims a slot of the fault table, sends its Fault over one socket, and sleeps until
// the server has left a grant in the slot; it then calls mprotect itself. The server revokes rights over a
// second socket, as in a TLB shootdown, and waits until the rank's helper thread has applied that.
//
// The helper cannot do so while it is stopped, or while a stopped thread has the latch that orders the rank's
// calls of mprotect. Nor may it pass that thread, which would apply a stale grant when it goes on. The server
// then begins a new epoch, which voids all earlier grants and revocations, and signals each of the rank's
// threads. None runs any more of the program before the rank has dropped all its rights.
#pragma once

#include <atomic>

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime::mprotect_protocol {

/// The name by which the server finds the helper thread.
constexpr const char* kHelperName = "yasmin-pages";

/// A grant or a revocation: the rights that a range is to have. An empty range stands for all that is armed.
struct RightsChange {
    AddressRange range;
    Access access = Access::none;
    std::uint32_t epoch = 0; // in which it was made
};

struct alignas(kCacheLine) FaultSlot {
    enum State : std::uint32_t { waiting, granted, applied };

    std::atomic<int> thread; // 0 while the slot is free
    std::atomic<std::uint32_t> state;
    RightsChange grant;
};

/// Starts as zeroes. The first packet on the socket for faults brings its file, and the socket for
/// revocations.
struct FaultTable {
    static constexpr std::size_t kSlots = 1023;

    std::span<FaultSlot> used_slots() { return {slots, std::min<std::size_t>(high_water, kSlots)}; }
    /// Whether the rank has dropped the rights of all earlier epochs.
    bool is_caught_up() const { return ranks_epoch == epoch; }

    std::atomic<std::uint32_t> high_water, epoch, ranks_epoch;
    /// A futex: 1 from just before a revocation is sent until the helper has applied it. No other is sent
    /// meanwhile, so the socket never fills.
    std::atomic<std::uint32_t> revoking;
    bool new_threads_are_checked;
    FaultSlot slots[kSlots];
};

} // namespace yasmin::runtime::mprotect_protocol
