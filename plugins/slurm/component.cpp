#include "plugins/slurm/component.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "hostfiles/host_pattern.hpp"
#include "plugins/managers.hpp"

namespace yasmin::slurm {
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

int sum_of(const std::vector<int>& counts) {
    const long sum = std::accumulate(counts.begin(), counts.end(), 0L);
    if (sum > kMaxRanks) fail("the allocation has more than {} slots, which is the limit", kMaxRanks);
    return static_cast<int>(sum);
}

/// Each host in turn takes `run` tasks, or what is left of its count, until `tasks` are dealt.
std::vector<int> deal(std::vector<int> counts, int run, int tasks) {
    std::vector<int> host_of_task, open(counts.size());
    std::iota(open.begin(), open.end(), 0);
    while (std::ssize(host_of_task) < tasks) {
        for (const int host : open) {
            const int taken = std::min({run, counts[host], tasks - static_cast<int>(host_of_task.size())});
            host_of_task.insert(host_of_task.end(), taken, host);
            counts[host] -= taken;
        }
        std::erase_if(open, [&](int host) { return counts[host] == 0; });
    }
    return host_of_task;
}

/// How many tasks in a row a host takes. What follows a colon or a comma does not concern the hosts.
int run_length(const std::string& suffix) {
    const std::string distribution = lowercase(variable("SLURM_DISTRIBUTION" + suffix));
    if (distribution.starts_with("cyclic")) return 1;
    if (distribution.starts_with("plane="))
        return std::max(std::atoi(distribution.c_str() + std::strlen("plane=")), 1);
    if (distribution.starts_with("plane")) return count_in("SLURM_DIST_PLANESIZE" + suffix, kMaxRanks);
    return kMaxRanks;
}

/// Whatever the order, fewer tasks than slots are spread evenly.
std::vector<int> distribute(const std::vector<int>& slots, int tasks, int run) {
    std::vector<int> counts(slots.size());
    for (const int host : deal(slots, 1, tasks)) ++counts[host];
    return deal(std::move(counts), run, tasks);
}

/// Adds a task for each name in a list such as "b,a[1-2],b*3".
void add_listed(std::string_view list, const HostList& hosts, std::vector<int>& host_of_task) {
    for (const std::string_view entry : split_entries(list)) {
        const std::size_t star = entry.find('*');
        const int repeats = star == entry.npos ? 1 : parse_count(entry.substr(star + 1), 1, kMaxRanks, entry);
        HostPattern(entry.substr(0, star)).expand([&](const std::string& name) {
            const Host* host = hosts.find(name);
            if (!host) fail("{} is not in this job's allocation", name);
            if (repeats > kMaxRanks - std::ssize(host_of_task))
                fail("more than {} ranks, which is the limit", kMaxRanks);
            host_of_task.insert(host_of_task.end(), repeats, hosts.place_of(*host));
        });
    }
}

/// The tasks of --distribution=arbitrary, which SLURM_HOSTFILE implies. Empty for any other.
std::vector<int> listed_tasks(const HostList& hosts, int tasks) {
    std::vector<int> listed;
    if (is_set("SLURM_HOSTFILE")) {
        with_origin("SLURM_HOSTFILE", [&] {
            const std::string path(variable("SLURM_HOSTFILE")), text = plain_text(read_text_file(path), path);
            for (const std::string_view line : split(text, "\n"))
                add_listed(line.substr(0, line.find('#')), hosts, listed);
            if (listed.empty()) fail("{} names no host", path);
        });
        if (tasks && tasks < std::ssize(listed)) listed.resize(tasks);
    } else if (variable("SLURM_DISTRIBUTION").starts_with("arbitrary")) {
        with_origin("SLURM_ARBITRARY_NODELIST",
                    [&] { add_listed(variable("SLURM_ARBITRARY_NODELIST"), hosts, listed); });
        if (std::ssize(listed) != tasks) listed.clear(); // 22.05 drops the list's repeats
    }
    return listed;
}

/// How many tasks each host has the CPUs for, and at least one.
std::vector<int> slots_by_cpus(const std::string& suffix) {
    std::vector<int> slots = counts_in("SLURM_JOB_CPUS_PER_NODE" + suffix);
    const int width = count_in("SLURM_CPUS_PER_TASK" + suffix, 1);
    for (int& count : slots) count = std::max(count / width, 1);
    return slots;
}

/// With --distribution=block,Pack, tasks fill one host's CPUs after another. Empty for any other.
std::vector<int> packed_tasks(const std::string& suffix, std::size_t hosts, int tasks) {
    if (run_length(suffix) != kMaxRanks ||
        !lowercase(variable("SLURM_DISTRIBUTION" + suffix)).ends_with(",pack"))
        return {};
    std::vector<int> slots = slots_by_cpus(suffix);
    return slots.size() == hosts && sum_of(slots) >= tasks ? deal(std::move(slots), kMaxRanks, tasks)
                                                           : std::vector<int>();
}

/// A host has room for its tasks, whatever the job's counts say.
void set_tasks(Component& component, std::vector<int> host_of_task) {
    std::vector<int> counts(component.slots.size());
    for (const int host : host_of_task)
        component.slots[host] = std::max(component.slots[host], ++counts[host]);
    component.host_of_task = std::move(host_of_task);
}

} // namespace

int count_in(const std::string& name, int fallback) {
    return is_set(name)
               ? with_origin(name, [&] { return parse_count(variable(name), 1, kMaxRanks, variable(name)); })
               : fallback;
}

std::vector<std::string> component_suffixes() {
    std::vector<std::string> suffixes;
    for (int group = 0; is_set(fmt::format("SLURM_JOB_NODELIST_HET_GROUP_{}", group)); ++group) {
        suffixes.push_back(fmt::format("_HET_GROUP_{}", group));
    }
    if (suffixes.empty()) suffixes.emplace_back();
    return suffixes;
}

Component read_component(const std::string& suffix) {
    Component component{host_list_in("SLURM_JOB_NODELIST" + suffix),
                        counts_in("SLURM_TASKS_PER_NODE" + suffix)};
    std::vector<int>& slots = component.slots;
    const std::size_t hosts = component.hosts.size();
    int tasks = count_in("SLURM_NTASKS" + suffix, 0);
    component.is_srun_layout = slots.size() == hosts;
    if (!component.is_srun_layout) {
        if (!slots.empty()) tasks = 0; // both describe the smaller step
        slots = slots_by_cpus(suffix);
    }
    if (slots.size() != hosts) {
        fail(
            "SLURM_JOB_NODELIST{0} names {1} hosts, but neither SLURM_TASKS_PER_NODE{0} nor "
            "SLURM_JOB_CPUS_PER_NODE{0} has that many counts",
            suffix, hosts);
    }
    if (std::vector<int> listed = suffix.empty() ? listed_tasks(component.hosts, tasks) : std::vector<int>();
        !listed.empty()) {
        set_tasks(component, std::move(listed));
        component.is_srun_layout = component.is_arbitrary = true;
        return component;
    }
    // Slurm grants no more hosts than tasks, so such a count is left over from where the job was submitted.
    if (component.is_srun_layout && tasks < std::ssize(slots)) tasks = 0;
    tasks = std::min(tasks ? tasks : kMaxRanks, sum_of(slots));
    std::vector<int> placed =
        component.is_srun_layout ? packed_tasks(suffix, hosts, tasks) : deal(slots, kMaxRanks, tasks);
    set_tasks(component, placed.empty() ? distribute(slots, tasks, run_length(suffix)) : std::move(placed));
    return component;
}

int cpus_per_task(const std::string& suffix) {
    const int wanted = count_in("SLURM_CPUS_PER_TASK" + suffix, 0);
    if (!wanted || is_set("SLURM_OVERCOMMIT" + suffix)) return wanted;
    long room = 0;
    for (const int cpus : counts_in("SLURM_JOB_CPUS_PER_NODE" + suffix)) room += cpus / wanted;
    return room >= std::ssize(read_component(suffix).host_of_task) ? wanted : 0;
}

Component read_step() {
    Component step{host_list_in("SLURM_STEP_NODELIST"), counts_in("SLURM_STEP_TASKS_PER_NODE")};
    if (step.slots.size() != step.hosts.size()) {
        fail("SLURM_STEP_NODELIST names {} hosts, but SLURM_STEP_TASKS_PER_NODE has {} counts",
             step.hosts.size(), step.slots.size());
    }
    step.host_of_task = deal(step.slots, run_length(""), sum_of(step.slots));
    return step;
}

} // namespace yasmin::slurm
