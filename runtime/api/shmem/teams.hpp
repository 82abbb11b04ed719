#pragma once

#include <map>

#include "runtime/api/shmem/address_map.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::shmem {

/// What a shmem_team_t points to.
struct Team {
    runtime::Group& group;
    shmem_team_config_t config{};
    bool is_destroyed = false;
};

/// The teams and active sets that this PE is in.
class Teams {
public:
    /// Collective. With `threaded`, calls on one active set may overlap if their work arrays differ.
    Teams(runtime::Runtime& runtime, bool threaded);

    Team& at(shmem_team_t handle) {
        if (handle == SHMEM_TEAM_WORLD) return world_;
        if (handle == SHMEM_TEAM_INVALID) runtime::misuse(SCI_ERR_ARGUMENT, "the team is SHMEM_TEAM_INVALID");
        Team& team = handle == SHMEM_TEAM_SHARED ? shared_ : *reinterpret_cast<Team*>(handle);
        if (team.is_destroyed)
            runtime::misuse(SCI_ERR_ARGUMENT, "the team no longer exists; call shmem_team_destroy last");
        return team;
    }

    /// Takes over a group that a split has made, or null.
    shmem_team_t add(runtime::Group* group, const shmem_team_config_t* config, long mask);
    /// Collective over the team.
    void destroy(shmem_team_t handle);

    /// `work_array` is a number that the members agree on.
    runtime::Group& active_set(int start, int log_stride, int size, std::uint64_t work_array);

private:
    runtime::Runtime& runtime_;
    const bool threaded_;
    Team world_, shared_;
    std::mutex mutex_;
    std::list<Team> created_, destroyed_;
    std::map<runtime::Id, runtime::Group*> active_sets_;
};

/// This PE's contexts. Each has a network queue to itself, while the process has descriptors to spare.
class Contexts {
public:
    explicit Contexts(runtime::Runtime& runtime);

    const Context& at(shmem_ctx_t handle) const {
        if (handle == SHMEM_CTX_DEFAULT) [[likely]]
            return default_;
        if (handle == SHMEM_CTX_INVALID)
            runtime::misuse(SCI_ERR_ARGUMENT, "the context is SHMEM_CTX_INVALID");
        const auto& context = *reinterpret_cast<const Context*>(handle);
        if (context.pes == 0)
            runtime::misuse(SCI_ERR_ARGUMENT, "the context no longer exists; destroy it and its team last");
        return context;
    }

    shmem_ctx_t create(shmem_team_t team, const runtime::Group& group);
    /// Waits until its operations on other hosts have taken effect.
    void complete(const Context& context) {
        if (context.queue) services_.waiter.drain(*context.queue);
    }
    /// Completes and destroys those that are chosen.
    void destroy_if(runtime::FunctionRef<bool(const Context&)> chosen);

private:
    runtime::Queue& take_queue();

    runtime::Services& services_;
    const Context default_;
    std::mutex mutex_;
    std::list<Context> created_, destroyed_; // a destroyed one has no PEs
    /// How many contexts use each. One that falls idle keeps its connections for the next.
    std::map<runtime::Queue*, std::size_t> queues_;
};

} // namespace yasmin::shmem
