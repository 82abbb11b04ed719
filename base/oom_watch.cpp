#include "base/oom_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/memory_limits.hpp"

namespace yasmin {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestDeath = 1000ms; // and as long again for each GiB

/// Version 2 has no count for a cgroup without the controller, and version 1 counts only a cgroup's own.
std::optional<std::uint64_t> kills_in(const Cgroup& cgroup) {
    for (const std::string& folder : cgroup.folders) {
        const char* file = cgroup.is_v2 ? "/memory.events" : "/memory.oom_control";
        if (const auto count = number_after("oom_kill", read_if_there(folder + file))) return count;
    }
    return {};
}

/// The lowest limit that its cgroup has come up against, or else the host's.
MemoryLimit limit_reached(const Cgroup& cgroup) {
    const auto was_reached = [](const MemoryLimit& limit) {
        if (limit.is_v2) return number_after("oom", read_if_there(limit.folder + "/memory.events")) > 0U;
        return number_in_file(limit.folder + "/memory.max_usage_in_bytes") >= limit.bytes / 2;
    };
    std::vector<MemoryLimit> limits = memory_limits(cgroup);
    while (limits.size() > 1 && !was_reached(limits.back())) limits.pop_back();
    return limits.back();
}

} // namespace

void OomKills::note(const Counts& counts, Time now) {
    if (!started_) return;
    std::uint64_t fresh = counts.host - std::min(host_, counts.host);
    if (counts.cgroup) {
        const std::uint64_t in_cgroup = *counts.cgroup - std::min(cgroup_, *counts.cgroup);
        fresh = knows_cgroup_ ? in_cgroup : std::min(fresh, in_cgroup);
    }
    host_ = counts.host;
    cgroup_ = counts.cgroup.value_or(0);
    knows_cgroup_ = counts.cgroup.has_value();
    has_noted_ = true;
    if (fresh == 0) return;
    unclaimed_ = (now - noticed_ <= kLongestDeath ? unclaimed_ : 0) + fresh;
    noticed_ = now;
}

bool OomKills::claim(const Counts& counts, Time now, std::size_t victims_memory) {
    note(counts, now);
    if (unclaimed_ == 0 || now - noticed_ > kLongestDeath * (1 + (victims_memory >> 30))) return false;
    --unclaimed_;
    return true;
}

std::uint64_t host_oom_kills() { return number_after("oom_kill", read_if_there("/proc/vmstat")).value_or(0); }

void look_for_oom_kills(OomKills& kills, const Cgroup* cgroup) {
    if (!kills.is_started() || !kills.needs_cgroup(host_oom_kills())) return;
    const std::optional<std::uint64_t> in_cgroup = kills_in(cgroup ? *cgroup : find_cgroup("memory"));
    kills.note({host_oom_kills(), in_cgroup}, std::chrono::steady_clock::now());
}

std::string explain_oom_kill(OomKills& kills, std::size_t victims_memory, const Cgroup* cgroup) {
    const Cgroup victims = cgroup ? *cgroup : find_cgroup("memory");
    const std::optional<std::uint64_t> in_cgroup = kills_in(victims);
    if (!kills.claim({host_oom_kills(), in_cgroup}, std::chrono::steady_clock::now(), victims_memory))
        return "";
    const MemoryLimit limit = limit_reached(victims);
    const bool of_cgroup = !limit.folder.empty();
    return fmt::format("was killed by the OOM killer (SIGKILL): out of memory, as {}; {}",
                       describe_memory_limit(limit.bytes, of_cgroup), memory_limit_cure(of_cgroup));
}

} // namespace yasmin
