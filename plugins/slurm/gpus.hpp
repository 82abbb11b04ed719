// What a job's variables say about its GPUs. `suffix` is a component's.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "plugins/gpu_binding.hpp"

namespace yasmin::slurm {

/// From --gpu-bind or --tres-bind, or else as --gpus-per-task or --ntasks-per-gpu imply.
GpuBinding read_gpu_binding(const std::string& suffix);

/// How the job counted the GPUs that it asked for. One that asked for none has 0 per host.
enum class GpuRequest { kPerHost, kPerTask, kInAll };
GpuRequest read_gpu_request(const std::string& suffix);

/// How many GPUs a job has on each host, from the output of "scontrol --details show job".
std::map<std::string, int> gpus_by_host(std::string_view shown, const std::string& job);

/// As Manager::has_set_gpus.
bool has_set_gpus(std::string_view list);

} // namespace yasmin::slurm
