#include "launcher/placement/placement.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/placement/affinity.hpp"
#include "launcher/placement/assignment.hpp"
#include "launcher/placement/visible_gpus.hpp"

namespace yasmin {
namespace {

const char* visibility_variable(Gpu::Vendor vendor) { return kGpuVariables[static_cast<int>(vendor)]; }

Binding binding_for(RankResources share, const std::vector<Gpu>& gpus) {
    Binding binding{.cpus = std::move(share.cpus)};
    if (share.gpus.empty()) return binding;
    for (const int gpu : share.gpus) binding.gpus += (binding.gpus.empty() ? "" : ",") + gpus[gpu].name;
    binding.variables.push_back(fmt::format("{}={}", visibility_variable(gpus[0].vendor), binding.gpus));
    if (gpus[0].vendor == Gpu::Vendor::kNvidia)
        binding.variables.emplace_back("CUDA_DEVICE_ORDER=PCI_BUS_ID");
    return binding;
}

} // namespace

std::string_view name_of(Level level) {
    switch (level) {
        case Level::kHwthread: return "hwthread";
        case Level::kCore: return "core";
        case Level::kCache: return "cache";
        case Level::kNuma: return "numa";
        case Level::kSocket: return "socket";
        default: return "none";
    }
}

bool takes_resources(const Placement& placement, std::span<const CpuRequest> ranks) {
    return binds_cpus(placement, ranks) || placement.gpus_per_rank;
}

std::vector<Binding> bind_ranks(const Placement& placement, std::span<const CpuRequest> ranks) {
    if (!takes_resources(placement, ranks)) return std::vector<Binding>(ranks.size());
    Topology topology = discover_topology(placement.gpus_per_rank > 0);
    if (placement.gpus_per_rank) topology.gpus = visible_gpus(std::move(topology.gpus), placement);
    std::vector<Binding> bindings;
    bindings.reserve(ranks.size());
    for (RankResources& share : assign_shares(topology, placement, ranks))
        bindings.push_back(binding_for(std::move(share), topology.gpus));
    return bindings;
}

int count_objects(Level level) {
    if (level <= Level::kCore && !topology_is_described()) {
        const std::vector<int> cpus = allowed_cpus();
        return level == Level::kCore ? count_cores(cpus) : static_cast<int>(cpus.size());
    }
    std::set<int> objects;
    for (const HardwareThread& thread : discover_topology(false).threads)
        objects.insert(thread.object_at(level));
    return static_cast<int>(objects.size());
}

bool apply_binding(const Binding& binding) {
    return (binding.cpus.empty() || confine_to(binding.cpus)) &&
           (!binding.memory.mode || set_memory_policy(binding.memory));
}

std::string describe_binding(const Binding& binding) {
    std::string cpus = binding.cpus.empty() ? "not bound"
                                            : fmt::format("CPU{} {}", binding.cpus.size() > 1 ? "s" : "",
                                                          as_ranges(binding.cpus));
    if (binding.gpus.empty()) return cpus;
    return fmt::format("{}, GPU{} {}", cpus, binding.gpus.find(',') == std::string::npos ? "" : "s",
                       binding.gpus);
}

std::string describe_binding(int pid, const Binding& binding) {
    return describe_binding({.cpus = allowed_cpus(pid), .gpus = binding.gpus}) +
           (binding.cpus.empty() ? " (not bound)" : "");
}

} // namespace yasmin
