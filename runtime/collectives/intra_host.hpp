#pragma once

#include "runtime/collectives/signature.hpp"
#include "runtime/ipc/services.hpp"

namespace yasmin::runtime {

/// The collectives among a group's members on this host, built on a flat barrier in shared memory: each
/// member writes a cache line of its own, and reads all the others'.
class IntraHostCollectives {
public:
    /// The most bytes that a member contributes to one barrier.
    static constexpr std::size_t kMaxContribution = 128 << 10;

    /// `ranks` are in the job's numbering, and the caller is `ranks[own]`.
    IntraHostCollectives(Services& services, Id group, const std::vector<int>& ranks, std::size_t own);

    std::size_t count() const { return count_; }
    std::size_t own() const { return own_; }

    /// Waits until all have arrived, and returns their merged signature.
    Signature barrier(Signature signature, Bytes contribution = {});
    /// The same among several members, for a contribution that `write` puts in place. The caller cannot read
    /// its own.
    Signature barrier(Signature signature, std::size_t size, FunctionRef<void(std::byte*)> write);
    /// Arrives at a barrier without waiting for the others.
    void arrive(Signature signature, Bytes contribution = {});
    /// The `size` bytes that a member contributed to the last barrier. Valid until the next one.
    const std::byte* contribution_of(std::size_t member, std::size_t size) const;

    /// Copies `bytes` of any length from one member to all. The others' signatures are not compared with
    /// that one's, which is returned; unless that is agreed, nothing is copied.
    Signature broadcast(std::size_t from, Signature signature, std::span<std::byte> bytes);

private:
    /// Each member writes only its own, and alternates between two: whoever has seen all arrive in one
    /// barrier episode knows that nobody still reads the contributions to the one before.
    struct alignas(kCacheLine) Slot {
        std::atomic<std::uint64_t> episode;
        Signature signature;
        std::byte inline_data[kCacheLine - 16];
    };

    Slot& slot_of(std::size_t member, std::uint64_t episode) const;
    Slot& slot_of(std::size_t member) const { return slot_of(member, episode_); }
    std::byte* buffer_of(std::size_t member, std::size_t size) const;
    void announce(Signature signature);
    Signature await_others(Signature signature);
    bool all_arrived(std::size_t& seen) const;

    Waiter& waiter_;
    Id group_;
    const std::size_t own_, count_;
    std::vector<EventCount*> event_counts_;
    Mapping memory_;
    std::uint64_t episode_ = 0;
    Bytes own_contribution_; // for a member that is alone on the host
    /// A copy of the data in this member's slot, whose cache line the readers have taken by then.
    alignas(16) std::byte own_inline_data_[sizeof(Slot::inline_data)]{};
};

} // namespace yasmin::runtime
