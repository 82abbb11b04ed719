#include "runtime/rank/groups.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

Group& Groups::adopt(Id id, std::vector<int> ranks) {
    const NoCancellation no_cancellation;
    std::list<Group> fresh;
    Group& group = fresh.emplace_back(services_, id, std::move(ranks));
    const std::scoped_lock guard(mutex_);
    groups_.splice(groups_.end(), fresh);
    return group;
}

Group& Groups::create_world() {
    std::vector<int> ranks(services_.job.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    return *(world_ = &adopt(kWorldId, std::move(ranks)));
}

Group* Groups::split(Group& parent, int colour, int key, std::uint64_t purpose) {
    struct SplitEntry {
        int colour, key;
        Id id;
        std::int64_t rank;
    };
    std::vector<SplitEntry> entries =
        parent.gather_values(SplitEntry{colour, key, fresh_id(), services_.job.rank},
                             Signature::of(Signature::Call::split, {purpose}).bits);
    if (colour < 0) return nullptr;
    std::erase_if(entries, [&](const SplitEntry& entry) { return entry.colour != colour; });
    std::stable_sort(entries.begin(), entries.end(),
                     [](const SplitEntry& one, const SplitEntry& other) { return one.key < other.key; });
    std::vector<int> ranks(entries.size());
    std::transform(entries.begin(), entries.end(), ranks.begin(),
                   [](const SplitEntry& entry) { return entry.rank; });
    return &adopt(entries.front().id, std::move(ranks));
}

Group* Groups::select(Group& parent, std::span<const int> members) {
    std::uint64_t digest = members.size();
    std::vector<bool> chosen(parent.size());
    bool valid = true;
    for (const int member : members) {
        digest = mix(digest, member);
        valid = valid && member >= 0 && member < parent.size() && !chosen[member];
        if (valid) chosen[member] = true;
    }
    const auto own = std::find(members.begin(), members.end(), parent.rank());
    // All have the same list once the split has agreed, so all refuse it alike.
    Group* group = split(parent, valid && own != members.end() ? 0 : -1,
                         static_cast<int>(own - members.begin()), digest);
    if (!valid) {
        misuse(SCI_ERR_ARGUMENT, "the ranks must all differ, and be the parent group's, from 0 to {}",
               parent.size() - 1);
    }
    return group;
}

void Groups::require_subgroup(const Group& group) const {
    if (&group == world_) misuse(SCI_ERR_ARGUMENT, "the world cannot be freed; it ends with sci_finalize");
}

void Groups::free(Group& group) {
    require_subgroup(group);
    group.barrier(Signature::exactly(Signature::Call::free_group));
    const std::scoped_lock guard(mutex_);
    groups_.remove_if([&](const Group& other) { return &other == &group; });
}

void Groups::retire(const Group& group) {
    require_subgroup(group);
    const std::scoped_lock guard(mutex_);
    retired_.splice(
        retired_.end(), groups_,
        std::find_if(groups_.begin(), groups_.end(), [&](const Group& other) { return &other == &group; }));
}

void Groups::drop_retired(FunctionRef<bool(const Group&)> in_use) {
    const std::scoped_lock guard(mutex_);
    retired_.remove_if([&](const Group& group) { return !in_use(group); });
}

void Groups::leave_subgroups() {
    const std::scoped_lock guard(mutex_);
    for (Group& group : groups_) {
        if (&group != world_) group.leave();
    }
}

} // namespace yasmin::runtime
