// Tells a kill by the kernel's out-of-memory (OOM) killer from any other SIGKILL. The kernel does not tell an
// ordinary user whom it has killed, but it counts its kills, for the host and for each memory cgroup.
#pragma once

#include <chrono>

#include "base/cgroup.hpp"

namespace yasmin {

/// Keeps track of the kills in one cgroup that are recent, and that no death has been put down to. Does no
/// I/O. It may lie in shared memory, where all zeroes blames nothing.
class OomKills {
public:
    using Time = std::chrono::steady_clock::time_point;

    struct Counts {
        std::uint64_t host = 0;
        /// Nothing where the cgroup has no count.
        std::optional<std::uint64_t> cgroup;
    };

    OomKills() = default;
    /// Kills up to this count are old.
    explicit OomKills(std::uint64_t host_count) : started_(true), host_(host_count) {}

    /// Call about once a second, so that an old kill is not blamed for a later death.
    void note(const Counts& counts, Time now);
    /// Whether a kill explains a death that has just been seen. Each explains only one. A process takes the
    /// longer to die, the more memory it had.
    bool claim(const Counts& counts, Time now, std::size_t victims_memory);

    bool is_started() const { return started_; }
    /// For another cgroup of the host.
    OomKills sibling() const { return started_ ? OomKills(host_) : OomKills(); }
    /// Whether `note` needs the cgroup's count beside the host's.
    bool needs_cgroup(std::uint64_t host_count) const { return !has_noted_ || host_count != host_; }

private:
    bool started_ = false, has_noted_ = false, knows_cgroup_ = false;
    std::uint64_t host_ = 0, cgroup_ = 0, unclaimed_ = 0;
    Time noticed_;
};

/// The number of kills on this host since it was booted.
std::uint64_t host_oom_kills();

/// Brings `kills` up to date. `cgroup` is null for the caller's own.
void look_for_oom_kills(OomKills& kills, const Cgroup* cgroup = nullptr);

/// For a process of that cgroup that has just died of SIGKILL. If the OOM killer sent it, gives "was killed
/// by the OOM killer", the limit and the cure. Empty otherwise.
std::string explain_oom_kill(OomKills& kills, std::size_t victims_memory = 0, const Cgroup* cgroup = nullptr);

} // namespace yasmin
