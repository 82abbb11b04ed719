#include "launcher/plan/task_binding.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/placement/affinity.hpp"
#include "launcher/placement/gpu_sharing.hpp"
#include "launcher/placement/visible_gpus.hpp"
#include "launcher/plan/environment.hpp"

namespace yasmin {
namespace {

/// Each of these lists the step's GPUs, in the same order.
constexpr std::string_view kGpuLists[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
                                          "GPU_DEVICE_ORDINAL", "SLURM_STEP_GPUS"};

/// AMD's runtime applies ROCR_VISIBLE_DEVICES first, and reads these lists as places among what is left.
bool counts_from_zero(std::string_view list) {
    return (list == "CUDA_VISIBLE_DEVICES" || list == "GPU_DEVICE_ORDINAL") &&
           !variable("ROCR_VISIBLE_DEVICES").empty() && ::access("/dev/kfd", F_OK) == 0;
}

void show_only(const std::vector<int>& places, std::span<const Gpu> gpus, Binding& binding) {
    for (const std::string_view list : kGpuLists) {
        const std::vector<std::string_view> names = split(variable(std::string(list)), ",");
        if (names.size() != gpus.size()) continue;
        const bool from_zero = counts_from_zero(list);
        std::vector<std::string> own;
        own.reserve(places.size());
        for (const int place : places)
            own.push_back(from_zero ? std::to_string(own.size()) : std::string(names[place]));
        binding.variables.push_back(fmt::format("{}={}", list, joined(own, ",")));
    }
    for (const int place : places) binding.gpus += (binding.gpus.empty() ? "" : ",") + gpus[place].name;
}

void bind_gpus(const GpuBinding& wanted, std::vector<Binding>& bindings) {
    std::vector<Gpu> gpus = visible_gpus({}, {});
    if (gpus.size() < 2) return;
    const auto is_bound = [](const Binding& binding) { return !binding.cpus.empty(); };
    if (wanted.kind != GpuBinding::Kind::kMasks && std::any_of(bindings.begin(), bindings.end(), is_bound))
        gpus = visible_gpus(discover_topology(true).gpus, {});
    if (gpus.empty()) return;
    const std::vector<std::vector<int>> shares = share_gpus(wanted, gpus, bindings);
    for (std::size_t rank = 0; rank < bindings.size(); ++rank) show_only(shares[rank], gpus, bindings[rank]);
}

} // namespace

void bind_as_tasks(const JobPlan& job, const HostPlan& host, std::span<const StepTask> tasks,
                   std::vector<Binding>& bindings) {
    if (!job.step || job.placement.gpus_per_rank) return;
    if (tasks.size() == bindings.size()) {
        const std::vector<int> all = allowed_cpus();
        for (std::size_t rank = 0; rank < tasks.size(); ++rank) {
            if (tasks[rank].cpus != all) bindings[rank].cpus = tasks[rank].cpus;
            bindings[rank].memory = tasks[rank].memory;
            bindings[rank].variables = tasks[rank].variables;
        }
    }
    if (host.gpus.kind != GpuBinding::Kind::kNone) bind_gpus(host.gpus, bindings);
    for (std::size_t rank = 0; rank < bindings.size(); ++rank)
        drop_overridden(job, host, static_cast<int>(rank), bindings[rank].variables);
}

} // namespace yasmin
