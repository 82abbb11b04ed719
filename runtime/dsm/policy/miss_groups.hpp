#pragma once

#include "runtime/dsm/platform.hpp"

namespace yasmin::runtime {

/// Learns which misses follow each other closely in a program's steps, so that they can be requested at once.
///
/// A thread's misses between two barriers form a burst as long as it runs for less time between them than it
/// waits at them. A miss that has followed another in two bursts of that one in a row is in its group. Being
/// fetched hides whether a page is still needed, so ever more rarely a burst is left alone and learnt afresh.
class MissGroups {
public:
    struct Miss {
        Id segment = 0;
        std::uint64_t page = 0;
        Access need = Access::read;

        auto operator<=>(const Miss&) const = default;
    };

    /// Returns the misses that are expected to follow, in their order.
    std::vector<Miss> note_miss(ThreadId thread, Miss miss, Time now);
    /// The thread goes on after its last miss.
    void note_served(ThreadId thread, Time now);
    void note_barrier();

    /// How many misses have had a group.
    std::uint64_t groups_requested() const { return groups_requested_; }

private:
    static constexpr std::uint32_t kFirstLifetime = 16, kLongestLifetime = 256;

    struct Follower {
        Miss miss;
        std::uint64_t last_seen = 0; // in the group's bursts
        bool confirmed = false;
    };
    struct Group {
        std::vector<Follower> followers;
        std::uint64_t bursts = 0;
        std::uint64_t phase = 0; // of the last one
        std::uint32_t uses = 0, lifetime = kFirstLifetime;

        void add(Miss miss);
    };
    struct Burst {
        std::vector<Miss> misses;
        Time last_miss{}, ends = kNever;
        bool is_left_alone = false;
    };

    std::map<Miss, Group> groups_; // by the miss that the others follow
    std::map<ThreadId, Burst> bursts_;
    std::uint64_t phase_ = 1, groups_requested_ = 0;
    std::size_t misses_in_phase_ = 0;
};

} // namespace yasmin::runtime
