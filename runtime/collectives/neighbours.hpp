#pragma once

#include "runtime/collectives/signature.hpp"
#include "runtime/ipc/services.hpp"

namespace yasmin::runtime {

/// The members of a group that share this host, and the memory in which they meet.
class Neighbours {
public:
    /// The most that each brings to one meeting.
    static constexpr std::size_t kMostBrought = 128 << 10;

    /// `ranks` are in the job's numbering, and the caller is `ranks[own]`.
    Neighbours(Services& services, Id group, const std::vector<int>& ranks, std::size_t own);

    std::size_t count() const { return event_counts_.size(); }
    std::size_t own() const { return own_; }

    /// Waits until all have come, and returns what their signatures add up to.
    Signature meet(Signature signature, Bytes brought = {});
    /// Comes to a meeting without waiting for the others.
    void arrive(Signature signature, Bytes brought = {});
    /// The `size` bytes that a neighbour brought to the last meeting. Valid until the next one.
    const std::byte* brought_by(std::size_t neighbour, std::size_t size) const;

    /// Copies `bytes` of any length from one neighbour to all. The others' signatures are not compared with
    /// that one's, which is returned; unless that is agreed, nothing is copied.
    Signature spread(std::size_t from, Signature signature, std::span<std::byte> bytes);

private:
    /// Each neighbour writes only its own, and uses two in turn: whoever has seen all arrive at one
    /// meeting knows that nobody still reads what was brought to the one before.
    struct alignas(kCacheLine) Notice {
        std::atomic<std::uint64_t> meeting;
        Signature signature;
        std::byte few[kCacheLine - 16];
    };

    Notice& notice_of(std::size_t neighbour, std::uint64_t meeting) const;
    Notice& notice_of(std::size_t neighbour) const { return notice_of(neighbour, meeting_); }
    std::byte* room_of(std::size_t neighbour, std::size_t size) const;
    bool all_here(std::size_t& seen) const;

    Waiter& waiter_;
    std::size_t own_;
    std::vector<EventCount*> event_counts_;
    Mapping memory_;
    std::uint64_t meeting_ = 0;
    Bytes own_bytes_; // for one who is alone on the host
    /// A copy of what this one's notice holds, whose cache line the others have taken away by then.
    alignas(16) std::byte own_few_[sizeof(Notice::few)]{};
};

} // namespace yasmin::runtime
