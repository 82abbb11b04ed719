#include "runtime/memory/memory_meter.hpp"

#include <unistd.h>

#include <atomic>
#include <deque>

#include "base/memory_limits.hpp"
#include "runtime/support/cancellation.hpp"

namespace yasmin::runtime {
namespace {

class CgroupMeter {
public:
    CgroupMeter(std::string folder, bool is_v2) : folder_(std::move(folder)), is_v2_(is_v2) {}

    CgroupMemory measure() {
        const std::string stat = read_if_there(folder_ + "/memory.stat");
        const auto total = number_in_file(folder_ + (is_v2_ ? "/memory.current" : "/memory.usage_in_bytes"));
        CgroupMemory memory = parse_memory_stat(is_v2_, total.value_or(0), stat);
        if (is_v2_) return memory;
        // Version 1 mixes page tables with caches that the kernel can drop, so only their growth counts.
        const std::size_t kernel = number_in_file(folder_ + "/memory.kmem.usage_in_bytes").value_or(0);
        memory.reclaimable += least_kernel_memory_ = std::min(least_kernel_memory_.load(), kernel);
        return memory;
    }

private:
    const std::string folder_;
    const bool is_v2_;
    std::atomic<std::size_t> least_kernel_memory_ = SIZE_MAX;
};

struct Meters {
    Meters() {
        const NoCancellation no_cancellation;
        const Cgroup cgroup = find_cgroup("memory");
        limits = memory_limits(cgroup);
        if (limits.size() == 1) return;
        for (const MemoryLimit& limit : std::span(limits).subspan(1))
            cgroups.emplace_back(limit.folder, limit.is_v2);
        for (const std::string& folder : cgroup.folders) {
            if (folder == limits.back().folder) break;
            if (access((folder + "/memory.stat").c_str(), R_OK) != 0) continue; // it lacks the controller
            cgroups.emplace_back(folder, cgroup.is_v2);
            break;
        }
    }

    std::vector<MemoryLimit> limits;
    /// One for each limit after the host's. The last is this process's own cgroup, with a limit or not.
    std::deque<CgroupMeter> cgroups;
};

/// Never destroyed, as a program may allocate in its exit handlers.
Meters& meters() {
    static Meters& all = *new Meters;
    return all;
}

std::size_t sum_of(std::initializer_list<std::string_view> keys, std::string_view text) {
    std::size_t sum = 0;
    for (const std::string_view key : keys) sum += number_after(key, text).value_or(0);
    return sum;
}

} // namespace

CgroupMemory parse_memory_stat(bool is_v2, std::size_t total, std::string_view stat) {
    if (is_v2) {
        return {total, sum_of({"active_file", "inactive_file", "slab_reclaimable"}, stat),
                sum_of({"anon"}, stat), sum_of({"shmem"}, stat)};
    }
    return {total, sum_of({"total_active_file", "total_inactive_file"}, stat), sum_of({"total_rss"}, stat),
            sum_of({"total_shmem"}, stat)};
}

MemoryUse use_in_cgroup(std::size_t limit, const CgroupMemory& limited, const CgroupMemory& own) {
    const std::size_t used_here = excess(own.total, own.reclaimable);
    const std::size_t used_outside =
        excess(excess(limited.total, own.total), excess(limited.reclaimable, own.reclaimable));
    const std::size_t shared_outside = excess(used_outside, excess(limited.anonymous, own.anonymous));
    return {limit, true, used_here + used_outside, std::min(own.shared, used_here) + shared_outside};
}

MemoryUse use_in_host(std::size_t limit, std::string_view meminfo) {
    const std::size_t shared = sum_of({"Shmem:"}, meminfo);
    const std::size_t other =
        sum_of({"AnonPages:", "PageTables:", "KernelStack:", "SUnreclaim:", "Hugetlb:"}, meminfo);
    // Home pages that are in swap count like those that have not been touched.
    return {limit, false, (other + shared) << 10, shared << 10};
}

MemoryUse lowest_memory_limit() {
    const MemoryLimit& lowest = meters().limits.back();
    return {lowest.bytes, !lowest.folder.empty()};
}

MemoryUse measure_memory() {
    const NoCancellation no_cancellation;
    auto& [limits, cgroups] = meters();
    MemoryUse tightest = use_in_host(limits[0].bytes, read_if_there("/proc/meminfo"));
    if (cgroups.empty()) return tightest;
    const CgroupMemory own = cgroups.back().measure();
    for (std::size_t i = 1; i < limits.size(); ++i) {
        const MemoryUse use =
            use_in_cgroup(limits[i].bytes, i == cgroups.size() ? own : cgroups[i - 1].measure(), own);
        if (excess(use.limit, use.used) <= excess(tightest.limit, tightest.used)) tightest = use;
    }
    return tightest;
}

} // namespace yasmin::runtime
