#include "base/memory_limits.hpp"

#include <fmt/core.h>
#include <sys/sysinfo.h>

#include "base/text.hpp"

namespace yasmin {

std::vector<MemoryLimit> memory_limits(const Cgroup& cgroup) {
    struct sysinfo system {};
    ::sysinfo(&system);
    std::vector<MemoryLimit> limits{{(system.totalram + system.totalswap) * system.mem_unit}};
    for (auto folder = cgroup.folders.rbegin(); folder != cgroup.folders.rend(); ++folder) {
        const auto add = [&](std::optional<std::uint64_t> bytes) {
            if (!bytes || *bytes >= limits.back().bytes) return;
            if (limits.back().folder == *folder) limits.pop_back();
            limits.push_back({*bytes, *folder, cgroup.is_v2});
        };
        if (cgroup.is_v2) {
            add(number_in_file(*folder + "/memory.max"));
            // With nowhere to swap to, the kernel all but stops a process that is above this.
            if (system.totalswap == 0) add(number_in_file(*folder + "/memory.high"));
        } else if (cgroup.folders.size() == 1) { // as in a container, whose ancestors are out of sight
            add(number_after("hierarchical_memory_limit", read_if_there(*folder + "/memory.stat")));
        } else {
            add(number_in_file(*folder + "/memory.limit_in_bytes"));
        }
    }
    return limits;
}

std::string describe_memory_limit(std::size_t bytes, bool of_cgroup) {
    return fmt::format("{} is {}", of_cgroup ? "the limit of the memory cgroup" : "the host's memory",
                       in_bytes(bytes));
}

std::string_view memory_limit_cure(bool of_cgroup) {
    return of_cgroup ? "ask for more memory (as with Slurm's --mem), or use more hosts"
                     : "use more hosts, or hosts with more memory";
}

} // namespace yasmin
