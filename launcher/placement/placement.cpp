#include "launcher/placement/placement.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/placement/affinity.hpp"
#include "launcher/placement/assignment.hpp"

namespace yasmin {
namespace {

const char* visibility_variable(Gpu::Vendor vendor) { return kGpuVariables[static_cast<int>(vendor)]; }

/// Keeps the GPUs that the user or the resource manager made visible, under the names they gave.
void keep_visible(std::vector<Gpu>& gpus, const Placement& placement) {
    const Gpu::Vendor vendor = gpus.empty() ? Gpu::Vendor::kNvidia : gpus[0].vendor;
    const std::string_view list =
        placement.visible_gpus.empty() ? variable(visibility_variable(vendor)) : placement.visible_gpus;
    if (list.empty()) return;
    const std::vector<std::string_view> names = split(list, ", ");
    // Where Slurm hides the other devices, it numbers a job's from 0 and lists their places on the bus here.
    const std::vector<std::string_view> places = split(variable("SLURM_STEP_GPUS"), ",");
    const bool renumbered = placement.visible_gpus.empty() && places.size() == names.size();

    std::vector<Gpu> visible;
    for (std::size_t i = 0; i < names.size() && !names[i].starts_with('-') && names[i] != "NoDevFiles"; ++i) {
        const std::optional<int> place = to_count(renumbered ? places[i] : names[i]);
        const bool known = place && *place < std::ssize(gpus);
        visible.push_back({vendor, std::string(names[i]), known ? gpus[*place].near : std::vector<int>()});
    }
    gpus = std::move(visible);
}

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

std::vector<Binding> bind_ranks(const Placement& placement, std::span<const CpuRequest> ranks) {
    if (!binds_cpus(placement, ranks) && !placement.gpus_per_rank) return std::vector<Binding>(ranks.size());
    Topology topology = discover_topology(placement.gpus_per_rank > 0);
    if (placement.gpus_per_rank) keep_visible(topology.gpus, placement);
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

bool apply_binding(const Binding& binding) { return binding.cpus.empty() || confine_to(binding.cpus); }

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
