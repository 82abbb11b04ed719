#include <algorithm>

#include "plugins/managers.hpp"
#include "plugins/slurm/step.hpp"

namespace yasmin {
namespace {

/// "2(x3),1" stands for 2, 2, 2, 1.
std::vector<int> counts_in(const std::string& name) {
    return with_origin(name, [&] {
        std::vector<int> counts;
        for (const std::string_view item : split(variable(name), ",")) {
            const std::size_t open = item.ends_with(')') ? item.find("(x") : item.npos;
            const int most_repeats = kMaxHosts - static_cast<int>(counts.size());
            const int repeats = open == item.npos ? 1
                                                  : parse_count(item.substr(open + 2, item.size() - open - 3),
                                                                1, most_repeats, item);
            counts.insert(counts.end(), repeats, parse_count(item.substr(0, open), 0, kMaxRanks, item));
        }
        return counts;
    });
}

int count_in(const std::string& name, int fallback) {
    return is_set(name)
               ? with_origin(name, [&] { return parse_count(variable(name), 1, kMaxRanks, variable(name)); })
               : fallback;
}

void read_component(const std::string& suffix, Allocation& allocation) {
    const HostList hosts = host_list_in("SLURM_JOB_NODELIST" + suffix);
    std::vector<int> slots = counts_in("SLURM_TASKS_PER_NODE" + suffix);
    int ranks = count_in("SLURM_NTASKS" + suffix, 0);
    if (slots.size() != hosts.size()) {
        if (!slots.empty()) ranks = 0; // both describe a smaller step, such as a shell's
        slots = counts_in("SLURM_JOB_CPUS_PER_NODE" + suffix);
        const int cpus_per_task = count_in("SLURM_CPUS_PER_TASK" + suffix, 1);
        for (int& count : slots) count = std::max(count / cpus_per_task, 1);
    }
    if (slots.size() != hosts.size()) {
        fail(
            "SLURM_JOB_NODELIST{0} names {1} hosts, but neither SLURM_TASKS_PER_NODE{0} nor "
            "SLURM_JOB_CPUS_PER_NODE{0} has that many counts",
            suffix, hosts.size());
    }
    const int slots_before = allocation.hosts.slots();
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        if (slots[i]) allocation.hosts.add({.name = hosts[i].name, .slots = slots[i], .counted = true});
    }
    const int granted = allocation.hosts.slots() - slots_before;
    allocation.ranks += ranks ? std::min(ranks, granted) : granted;
}

Allocation read_allocation() {
    Allocation allocation;
    for (const std::string& suffix : slurm_component_suffixes()) read_component(suffix, allocation);
    return allocation;
}

} // namespace

std::vector<std::string> slurm_component_suffixes() {
    std::vector<std::string> suffixes;
    for (int group = 0; is_set(fmt::format("SLURM_JOB_NODELIST_HET_GROUP_{}", group)); ++group) {
        suffixes.push_back(fmt::format("_HET_GROUP_{}", group));
    }
    if (suffixes.empty()) suffixes.emplace_back();
    return suffixes;
}

constinit const Manager kSlurm = {
    .name = "slurm",
    .detect = [] { return is_set("SLURM_JOB_NODELIST") || is_set("SLURM_JOB_NODELIST_HET_GROUP_0"); },
    .allocation = read_allocation,
    .step_starter = &kSrun,
};

} // namespace yasmin
