#include "plugins/slurm/gpus.hpp"

#include <algorithm>
#include <cstdlib>

#include "plugins/managers.hpp"
#include "plugins/slurm/component.hpp"

namespace yasmin::slurm {
namespace {

using Kind = GpuBinding::Kind;

bool take_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

/// The generic resources in a list such as "cpu=2,gres/gpu:a100=1", each as "gpu:a100=1".
std::vector<std::string_view> generic_resources(const std::string& name, std::string_view separator) {
    std::vector<std::string_view> resources;
    for (std::string_view item : split(variable(name), separator)) {
        if (take_prefix(item, "gres/") || take_prefix(item, "gres:") || item.starts_with("gpu:"))
            resources.push_back(item);
    }
    return resources;
}

std::string_view kind_of(std::string_view resource) {
    return resource.substr(0, resource.find_first_of(":="));
}

/// From "a100:2" or "gpu=2" to 2.
int count_at_end(std::string_view request) {
    return to_count(request.substr(request.find_last_of(":=") + 1)).value_or(1);
}

int gpus_per_task(const std::string& suffix) {
    int gpus = 0;
    for (const std::string_view request : split(variable("SLURM_GPUS_PER_TASK" + suffix), ","))
        gpus += std::min(count_at_end(request), kMaxGpus);
    if (gpus) return gpus;
    for (const std::string_view resource : generic_resources("SLURM_TRES_PER_TASK" + suffix, ",")) {
        if (kind_of(resource) == "gpu") gpus += std::min(count_at_end(resource), kMaxGpus);
    }
    return gpus;
}

/// "0*2,1" or "0x3*2,0xc": numbers as C writes them, each for so many tasks.
std::vector<GpuBinding::Mask> parse_masks(std::string_view list, bool are_masks) {
    std::vector<GpuBinding::Mask> masks;
    for (const std::string_view item : split(list, ",")) {
        const std::size_t star = item.find('*');
        const std::string number(item.substr(0, star));
        char* end = nullptr;
        const std::uint64_t value = std::strtoull(number.c_str(), &end, 0);
        if (number.empty() || *end || (!are_masks && value >= kMaxGpus))
            fail("{} is not a GPU's {}", in_quotes(number), are_masks ? "mask" : "number");
        masks.push_back({are_masks ? value : std::uint64_t{1} << value,
                         star == item.npos ? 1 : parse_count(item.substr(star + 1), 1, kMaxRanks, item)});
    }
    if (masks.empty()) fail("the list of GPUs is empty");
    return masks;
}

GpuBinding parse_binding(std::string_view given) {
    const std::string lower = lowercase(given);
    std::string_view text = lower;
    take_prefix(text, "verbose,");
    if (text == "none" || text == "verbose") return {};
    if (text == "closest") return {Kind::kClosest};
    if (take_prefix(text, "per_task:")) return {Kind::kPerTask, parse_count(text, 1, kMaxGpus, given)};
    if (take_prefix(text, "single:")) return {Kind::kSingle, parse_count(text, 1, kMaxRanks, given)};
    if (take_prefix(text, "map_gpu:") || take_prefix(text, "map:"))
        return {Kind::kMasks, 0, parse_masks(text, false)};
    if (take_prefix(text, "mask_gpu:") || take_prefix(text, "mask:"))
        return {Kind::kMasks, 0, parse_masks(text, true)};
    fail("{} is none of closest, map_gpu, mask_gpu, none, per_task and single", in_quotes(given));
}

/// From "gpu:a100:2(IDX:0,3),nic:1" to 2.
int gpus_in(std::string_view resources) {
    int gpus = 0;
    for (const std::string_view resource : split(resources, ",(")) {
        if (resource.starts_with("gpu:"))
            gpus += to_count(resource.substr(resource.rfind(':') + 1)).value_or(0);
    }
    return gpus;
}

} // namespace

GpuBinding read_gpu_binding(const std::string& suffix) {
    for (std::string_view resource : generic_resources("SLURM_TRES_BIND" + suffix, "+")) {
        if (take_prefix(resource, "gpu:"))
            return with_origin("SLURM_TRES_BIND" + suffix, [&] { return parse_binding(resource); });
    }
    if (const std::string name = "SLURM_GPU_BIND" + suffix; is_set(name))
        return with_origin(name, [&] { return parse_binding(variable(name)); });
    if (const int gpus = gpus_per_task(suffix)) return {Kind::kPerTask, gpus};
    const int tasks =
        count_in("SLURM_NTASKS_PER_TRES" + suffix, count_in("SLURM_NTASKS_PER_GPU" + suffix, 0));
    return tasks ? GpuBinding{Kind::kSingle, tasks} : GpuBinding{};
}

GpuRequest read_gpu_request(const std::string& suffix) {
    if (gpus_per_task(suffix)) return GpuRequest::kPerTask;
    const bool in_all = is_set("SLURM_GPUS" + suffix) || is_set("SLURM_GPUS_PER_SOCKET" + suffix) ||
                        is_set("SLURM_NTASKS_PER_GPU" + suffix);
    return in_all ? GpuRequest::kInAll : GpuRequest::kPerHost;
}

std::map<std::string, int> gpus_by_host(std::string_view shown, const std::string& job) {
    std::map<std::string, int> gpus;
    bool is_ours = false; // the id of an array's or a heterogeneous job's leader shows the others too
    for (const std::string_view line : split(shown, "\n")) {
        const std::vector<std::string_view> words = split(line);
        if (line.starts_with("JobId=")) is_ours = words[0] == "JobId=" + job;
        if (!is_ours || words.size() < 2 || !words[0].starts_with("Nodes=") ||
            !words.back().starts_with("GRES="))
            continue;
        const auto value = [](std::string_view word) { return word.substr(word.find('=') + 1); };
        for (const Host& host : parse_host_list(value(words[0])))
            gpus[host.name] = gpus_in(value(words.back()));
    }
    return gpus;
}

/// Slurm lists all of the job's GPUs here: by their numbers, from 0 where it hides the others, or by their
/// ids.
bool has_set_gpus(std::string_view list) {
    const std::vector<std::string_view> names = split(list, ",");
    if (to_count(variable("SLURM_GPUS_ON_NODE")) != std::ssize(names)) return false;
    if (list == variable("SLURM_STEP_GPUS") || list == variable("SLURM_JOB_GPUS")) return true;
    int place = 0;
    return std::all_of(names.begin(), names.end(),
                       [&](std::string_view name) { return !is_digits(name) || to_count(name) == place++; });
}

} // namespace yasmin::slurm
