// Which CPUs and GPUs of its host a rank gets. Worked out on that host, which alone knows them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "launcher/placement/memory_policy.hpp"

namespace yasmin {

constexpr int kMaxCpus = 16384; ///< On one host.

/// The variables that limit which GPUs a process sees: NVIDIA's, AMD's and Intel's.
constexpr const char* kGpuVariables[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};

/// A level of a host's hardware.
enum class Level : std::uint8_t { kUnset, kNone, kHwthread, kCore, kCache, kNuma, kSocket };

/// "hwthread", "core", "cache", "numa", "socket" or "none".
std::string_view name_of(Level level);

struct Placement {
    bool across_hosts = false;    ///< Deal ranks to the hosts in turn, instead of filling each.
    Level map_by = Level::kUnset; ///< Within a host, deal ranks to the objects of this level.
    int ranks_per_object = 0;     ///< ppr: each object of `map_by` takes this many in a row.
    Level bind_to = Level::kUnset;
    int cpus_per_rank = 0;
    int gpus_per_rank = 0;
    bool hwthreads_as_cpus = false; ///< A CPU is a hardware thread, not a core.
    bool overload_allowed = false;  ///< Bound ranks may share a CPU.
    bool in_cpu_order = false;      ///< Once mapped, a host's ranks are numbered by their CPUs.
    bool report = false;
    std::string visible_gpus;       ///< The user's CUDA_VISIBLE_DEVICES or the like; empty: the host's own.
    bool only_granted_gpus = false; ///< Of those, only the ones in the host's own list count, if it has one.

    bool operator==(const Placement&) const = default;
    void fields(auto& visit) {
        visit(across_hosts, map_by, ranks_per_object, bind_to, cpus_per_rank, gpus_per_rank,
              hwthreads_as_cpus, overload_allowed, in_cpu_order, report, visible_gpus, only_granted_gpus);
    }
};

/// What one rank asks for, beyond the placement.
struct CpuRequest {
    int count = 0; ///< Unless 0, in place of Placement::cpus_per_rank, which must then be set.
    std::string
        slots; ///< A rankfile's SlotList, in place of any mapping. All of a host's ranks have one, or none.
    std::string origin; ///< Of `slots`, as in "ranks.txt:3".
};

struct Binding {
    std::vector<int> cpus;              ///< The kernel's numbers. Empty: leave the affinity alone.
    std::vector<std::string> variables; ///< NAME=VALUE, such as CUDA_VISIBLE_DEVICES.
    std::string gpus;                   ///< For the report.
    MemoryPolicy memory;                ///< The default: leave it alone.
};

/// Whether the ranks get CPUs or GPUs of their own.
bool takes_resources(const Placement& placement, std::span<const CpuRequest> ranks);

/// A binding for each of this host's ranks, inside the caller's CPU set. Looks at the hardware only
/// if the placement asks for something. Throws an Error if the host cannot give it.
std::vector<Binding> bind_ranks(const Placement& placement, std::span<const CpuRequest> ranks);

/// How many objects of a level hold a CPU that this process may use. Quick for cores and threads.
int count_objects(Level level);

/// Confines the calling thread, and so the processes that it starts from then on.
/// Only makes system calls, and allocates nothing. On failure returns false and leaves errno set.
bool apply_binding(const Binding& binding);

/// As in "CPUs 0-3,64-67, GPU 1".
std::string describe_binding(const Binding& binding);

/// For --report-bindings: what the kernel says that a started rank has.
std::string describe_binding(int pid, const Binding& binding);

} // namespace yasmin
