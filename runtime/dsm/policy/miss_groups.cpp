#include "runtime/dsm/policy/miss_groups.hpp"

namespace yasmin::runtime {
namespace {

// These bound the time and the memory that a program with many misses, or with no steps, pays.
constexpr std::size_t kMostFollowers = 24, kMostMissesInPhase = 64, kMostGroups = 1024;

} // namespace

void MissGroups::Group::add(Miss miss) {
    const auto known = std::ranges::find(followers, miss, &Follower::miss);
    if (known == followers.end()) {
        if (followers.size() < kMostFollowers) followers.push_back({miss, bursts});
    } else if (known->last_seen < bursts) {
        *known = {miss, bursts, true};
    }
}

std::vector<MissGroups::Miss> MissGroups::note_miss(ThreadId thread, Miss miss, Time now) {
    if (++misses_in_phase_ > kMostMissesInPhase) return {};
    Burst& burst = bursts_[thread];
    if (now > burst.ends) burst = {};
    burst.last_miss = now;
    burst.ends = kNever;
    if (std::ranges::find(burst.misses, miss) != burst.misses.end()) return {};
    for (const Miss& earlier : burst.misses) groups_[earlier].add(miss);

    Group& group = groups_[miss];
    if (std::exchange(group.phase, phase_) == phase_) return {}; // hosts are competing for the page
    burst.misses.push_back(miss);
    std::erase_if(group.followers,
                  [&](const Follower& one) { return !one.confirmed && one.last_seen < group.bursts; });
    ++group.bursts;
    std::vector<Miss> expected;
    for (const Follower& one : group.followers) {
        if (one.confirmed && !burst.is_left_alone) expected.push_back(one.miss);
    }
    if (expected.empty()) return {};
    if (++group.uses <= group.lifetime) return ++groups_requested_, expected;
    group.uses = 0;
    group.lifetime = std::min(4 * group.lifetime, kLongestLifetime);
    for (Follower& one : group.followers) one = {one.miss, group.bursts - 1};
    burst.is_left_alone = true;
    return {};
}

void MissGroups::note_served(ThreadId thread, Time now) {
    const auto burst = bursts_.find(thread);
    if (burst != bursts_.end() && misses_in_phase_ <= kMostMissesInPhase)
        burst->second.ends = now + 2 * (now - burst->second.last_miss);
}

void MissGroups::note_barrier() {
    ++phase_;
    misses_in_phase_ = 0;
    bursts_.clear();
    if (groups_.size() <= kMostGroups) return;
    std::erase_if(groups_, [&](const auto& entry) {
        return entry.second.phase + kMostGroups / kMostMissesInPhase / 2 < phase_;
    });
}

} // namespace yasmin::runtime
