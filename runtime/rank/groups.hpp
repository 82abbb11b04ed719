#pragma once

#include <list>

#include "runtime/collectives/group.hpp"

namespace yasmin::runtime {

/// The groups that this rank is in.
class Groups {
public:
    explicit Groups(Services& services) : services_(services) {}

    Group& create_world();
    Group& world() const { return *world_; }

    /// Collective over `parent`. Members of one colour form a group, in the order of their keys.
    /// Null for a negative colour. The members must agree on `purpose`.
    Group* split(Group& parent, int colour, int key, std::uint64_t purpose = 0);
    /// Collective over `parent`. `members` are in its numbering, and the same in all.
    Group* select(Group& parent, std::span<const int> members);
    /// Not collective, but every member must do the same. `ranks` are in the job's numbering.
    Group& adopt(Id id, std::vector<int> ranks);
    /// Collective.
    void free(Group& group);
    /// Not collective, since the others can finish any call that this rank has returned from.
    void retire(const Group& group);
    /// Frees the retired groups that are not `in_use`.
    void drop_retired(FunctionRef<bool(const Group&)> in_use);

    /// A name that no other group or segment of the job has.
    Id fresh_id() { return static_cast<Id>(services_.job.rank + 1) << 36 | ++ids_; }

    void leave_subgroups();
    void drop_all() { groups_.clear(), retired_.clear(); }

private:
    void require_subgroup(const Group& group) const;

    Services& services_;
    std::mutex mutex_;
    std::list<Group> groups_;
    std::list<Group> retired_;
    Group* world_ = nullptr;
    std::atomic<Id> ids_ = 0;
};

} // namespace yasmin::runtime
