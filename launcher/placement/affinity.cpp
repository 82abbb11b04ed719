#include "launcher/placement/affinity.hpp"

#include <sched.h>

#include <set>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "launcher/placement/placement.hpp"

namespace yasmin {
namespace {

using CpuMask = cpu_set_t[kMaxCpus / CPU_SETSIZE];

} // namespace

std::vector<int> allowed_cpus(int pid) {
    CpuMask mask = {};
    std::vector<int> cpus;
    if (::sched_getaffinity(pid, sizeof mask, mask) < 0) return cpus;
    for (int cpu = 0, count = CPU_COUNT_S(sizeof mask, mask); std::ssize(cpus) < count; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask)) cpus.push_back(cpu);
    }
    return cpus;
}

bool confine_to(std::span<const int> cpus) {
    CpuMask mask = {};
    for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask);
    return ::sched_setaffinity(0, sizeof mask, mask) == 0;
}

int count_cores(std::span<const int> cpus) {
    std::set<std::string> cores;
    try {
        for (const int cpu : cpus) {
            cores.insert(
                read_file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)));
        }
    } catch (const Error&) { // a container without /sys
        return static_cast<int>(cpus.size());
    }
    return static_cast<int>(cores.size());
}

} // namespace yasmin
