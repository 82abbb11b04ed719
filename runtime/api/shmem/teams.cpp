#include "runtime/api/shmem/teams.hpp"

#include <sys/resource.h>

namespace yasmin::shmem {

using namespace runtime;

namespace {

/// A name that the members of a group can work out by themselves. No fresh_id has the top bit.
Id id_from(std::initializer_list<std::uint64_t> parameters) {
    return Signature::of(Signature::Call::split, parameters).bits | Id{1} << 63;
}

Group& adopt_host(Runtime& runtime) {
    const Job& job = runtime.services.job;
    std::vector<int> ranks;
    for (int rank = 0; rank < job.size(); ++rank) {
        if (job.is_local(rank)) ranks.push_back(rank);
    }
    return runtime.groups.adopt(id_from({job.host()}), std::move(ranks));
}

/// A queue may come to hold a connection to every rank of the other hosts, and each of those as many.
std::size_t max_queues(const Job& job) {
    constexpr std::size_t kOtherDescriptors = 4, kAlwaysAllowed = 4;
    rlimit descriptors{};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return std::max<std::size_t>(
        descriptors.rlim_cur / 2 / (2 * (job.size() - job.local_size) + kOtherDescriptors), kAlwaysAllowed);
}

/// Keeps destroyed objects for a while, so that a stale handle finds one that says so.
template <class Object>
void quarantine(std::list<Object>& destroyed, std::list<Object>& removed) {
    constexpr std::size_t kMostKept = 1024;
    destroyed.splice(destroyed.end(), removed);
    while (destroyed.size() > kMostKept) destroyed.pop_front();
}

} // namespace

Teams::Teams(Runtime& runtime, bool threaded)
    : runtime_(runtime), threaded_(threaded), world_{runtime.groups.world()}, shared_{adopt_host(runtime)} {}

shmem_team_t Teams::add(Group* group, const shmem_team_config_t* config, long mask) {
    if (!group) return SHMEM_TEAM_INVALID;
    const std::scoped_lock guard(mutex_);
    created_.push_back(
        {*group, config && (mask & SHMEM_TEAM_NUM_CONTEXTS) ? *config : shmem_team_config_t{}});
    return reinterpret_cast<shmem_team_t>(&created_.back());
}

void Teams::destroy(shmem_team_t handle) {
    Team& team = at(handle);
    runtime_.groups.free(team.group);
    team.is_destroyed = true;
    const std::scoped_lock guard(mutex_);
    std::list<Team> removed;
    removed.splice(
        removed.end(), created_,
        std::find_if(created_.begin(), created_.end(), [&](const Team& other) { return &other == &team; }));
    quarantine(destroyed_, removed);
}

Group& Teams::active_set(int start, int log_stride, int size, std::uint64_t work_array) {
    const int pes = world_.group.size(), own = world_.group.rank();
    if (size == 1) log_stride = 0;
    if (start < 0 || size < 1 || log_stride < 0 || log_stride > 30 ||
        start + (std::int64_t{size - 1} << log_stride) >= pes) {
        fail("the active set of {} PEs from {} with stride 2^{} does not fit PEs 0 to {}", size, start,
             log_stride, pes - 1);
    }
    if (size == pes && !threaded_) return world_.group;
    if (own < start || (own - start) % (1 << log_stride) != 0 || (own - start) >> log_stride >= size)
        fail("PE {} is not in the active set of {} PEs from {} with stride 2^{}", own, size, start,
             log_stride);

    const Id id = id_from({static_cast<Id>(start), static_cast<Id>(log_stride), static_cast<Id>(size),
                           threaded_ ? work_array : 0});
    const std::scoped_lock guard(mutex_);
    Group*& group = active_sets_[id];
    if (group) return *group;
    std::vector<int> ranks(size);
    for (int member = 0; member < size; ++member) ranks[member] = start + (member << log_stride);
    return *(group = &runtime_.groups.adopt(id, std::move(ranks)));
}

Contexts::Contexts(Runtime& runtime)
    : services_(runtime.services),
      default_{runtime.groups.world().job_ranks().data(), static_cast<unsigned>(services_.job.size()),
               services_.messaging ? &services_.messaging->network().main() : nullptr} {}

Queue& Contexts::take_queue() {
    auto least_used =
        std::min_element(queues_.begin(), queues_.end(),
                         [](const auto& one, const auto& other) { return one.second < other.second; });
    if (queues_.empty() || (least_used->second > 0 && queues_.size() < max_queues(services_.job)))
        least_used = queues_.emplace(&services_.messaging->network().open_queue(), 0).first;
    ++least_used->second;
    return *least_used->first;
}

shmem_ctx_t Contexts::create(shmem_team_t team, const Group& group) {
    const std::scoped_lock guard(mutex_);
    created_.push_back({group.job_ranks().data(), static_cast<unsigned>(group.size()),
                        services_.messaging ? &take_queue() : nullptr, team});
    return reinterpret_cast<shmem_ctx_t>(&created_.back());
}

void Contexts::destroy_if(FunctionRef<bool(const Context&)> chosen) {
    std::list<Context> removed;
    std::unique_lock guard(mutex_);
    for (auto next = created_.begin(); next != created_.end();) {
        if (const auto context = next++; chosen(*context)) removed.splice(removed.end(), created_, context);
    }
    for (Context& context : removed) {
        guard.unlock();
        complete(context);
        guard.lock();
        if (context.queue) --queues_[context.queue];
        context.pes = 0;
    }
    quarantine(destroyed_, removed);
}

} // namespace yasmin::shmem
