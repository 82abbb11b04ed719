// What yrun makes of a Slurm job's variables, on machines and releases that the scenarios do not have.

#include <gmock/gmock.h>

#include <cstdlib>

#include "base/fd.hpp"
#include "launcher/placement/gpu_sharing.hpp"
#include "launcher/placement/visible_gpus.hpp"
#include "plugins/managers.hpp"
#include "plugins/slurm/component.hpp"
#include "plugins/slurm/gpus.hpp"
#include "tests/plan/outcome.hpp"

namespace yasmin {
namespace {

using testing::HasSubstr;

/// The process has only these variables from now on.
void become_job(std::string_view assignments) {
    ::clearenv();
    for (const std::string_view assignment : split(assignments)) {
        const std::size_t equals = assignment.find('=');
        ::setenv(std::string(assignment.substr(0, equals)).c_str(),
                 std::string(assignment.substr(equals + 1)).c_str(), 1);
    }
}

std::vector<int> host_of_each_task(const Allocation& allocation) {
    std::vector<int> hosts;
    for (const Mention& mention : allocation.hosts.mentions())
        hosts.insert(hosts.end(), mention.slots, mention.host);
    hosts.resize(allocation.ranks);
    return hosts;
}

std::string layout(std::string_view assignments) {
    become_job(assignments);
    return outcome_of([] {
        const Allocation allocation = kSlurm.allocation();
        std::string names;
        for (const int host : host_of_each_task(allocation)) names += allocation.hosts[host].name;
        return names;
    });
}

std::vector<std::string> names_of_shares(const GpuBinding& binding, const std::vector<Gpu>& gpus,
                                         const std::vector<Binding>& ranks) {
    std::vector<std::string> shares;
    for (const std::vector<int>& places : share_gpus(binding, gpus, ranks)) {
        std::string& share = shares.emplace_back();
        for (const int place : places) share += (share.empty() ? "" : ",") + gpus[place].name;
    }
    return shares;
}

/// Four GPUs, of which 2 and 3 are attached to CPUs 0 and 1, and 0 and 1 to CPUs 2 and 3.
std::vector<Gpu> crossed_gpus() {
    const auto nvidia = Gpu::Vendor::kNvidia;
    return {{nvidia, "0", {2, 3}}, {nvidia, "1", {2, 3}}, {nvidia, "2", {0, 1}}, {nvidia, "3", {0, 1}}};
}

/// The GPUs of a rank on each of those CPUs.
std::string shares(std::string_view assignments, std::initializer_list<int> cpus) {
    become_job(assignments);
    return outcome_of([&] {
        std::vector<Binding> ranks;
        for (const int cpu : cpus) ranks.push_back({.cpus = {cpu}});
        return joined(names_of_shares(slurm::read_gpu_binding(""), visible_gpus(crossed_gpus(), {}), ranks),
                      " ");
    });
}

/// As the lines "task NODE GPUS" of a record. Each job had its nodes to itself.
std::vector<std::string> tasks_of_recorded_job(const std::string& shown) {
    const Allocation allocation = kSlurm.allocation();
    std::map<std::string, int> counts;
    for (const std::string& suffix : slurm::component_suffixes())
        counts.merge(slurm::gpus_by_host(shown, std::string(variable("SLURM_JOB_ID" + suffix))));
    std::vector<std::string> tasks;
    std::vector<int> seen(allocation.hosts.size());
    for (const int host : host_of_each_task(allocation)) {
        const std::string& name = allocation.hosts[host].name;
        std::string& task = tasks.emplace_back("task " + name);
        std::vector<Gpu> gpus;
        for (int gpu = 0; counts.contains(name) && gpu < counts.at(name); ++gpu)
            gpus.push_back({.name = std::to_string(gpu)});
        if (gpus.empty()) continue;
        const HostTasks& own = allocation.tasks[host];
        task += ' ' + names_of_shares(own.gpus, gpus, std::vector<Binding>(own.count))[seen[host]++];
    }
    return tasks;
}

TEST(Slurm, RecordedJobsOfACurrentReleaseGetWhatItsSrunGave) {
    const std::string records = read_file(SOURCE_DIR "/tests/managers/slurm_26.05_jobs.txt");
    int jobs = 0;
    for (std::size_t start = records.find("\njob "), end = 0; start != records.npos; start = end, ++jobs) {
        end = records.find("\njob ", start + 1);
        const std::vector<std::string_view> lines =
            split(std::string_view(records).substr(start, end - start), "\n");
        std::string assignments, shown;
        std::vector<std::string> tasks;
        for (const std::string_view line : lines) {
            if (line.starts_with("SLURM_")) (assignments += line) += ' ';
            if (line.starts_with("shown ")) (shown += line.substr(line.find(' ') + 1)) += '\n';
            if (line.starts_with("task ")) tasks.emplace_back(line);
        }
        become_job(assignments);
        EXPECT_EQ(tasks_of_recorded_job(shown), tasks) << lines[0];
    }
    EXPECT_GT(jobs, 10);
}

TEST(Slurm, FewerTasksThanSlotsAreSpreadEvenlyInAnyOrder) {
    const std::string job = "SLURM_JOB_NODELIST=a,b,c SLURM_TASKS_PER_NODE=4(x2),1 SLURM_NTASKS=8 ";
    EXPECT_EQ(layout(job), "aaaabbbc");
    EXPECT_EQ(layout(job + "SLURM_DISTRIBUTION=block:cyclic,Pack"), "aaaabbbc");
    EXPECT_EQ(layout(job + "SLURM_DISTRIBUTION=cyclic:fcyclic"), "abcababa");
    EXPECT_EQ(layout(job + "SLURM_DISTRIBUTION=plane=2"), "aabbcaab");
    EXPECT_EQ(layout(job + "SLURM_DISTRIBUTION=plane SLURM_DIST_PLANESIZE=3"), "aaabbbca");
}

TEST(Slurm, AListOfTasksCountsOnlyIfItIsWhole) {
    const std::string job =
        "SLURM_JOB_NODELIST=a,b SLURM_JOB_CPUS_PER_NODE=3,1 SLURM_NTASKS=4 SLURM_DISTRIBUTION=arbitrary ";
    EXPECT_EQ(layout(job + "SLURM_ARBITRARY_NODELIST=b*2,a,b"), "bbab");
    EXPECT_EQ(layout(job + "SLURM_ARBITRARY_NODELIST=a,b"), "aaab");
    EXPECT_THAT(layout(job + "SLURM_ARBITRARY_NODELIST=a,z"), HasSubstr("z is not in this job's allocation"));
    EXPECT_THAT(layout(job + "SLURM_HOSTFILE=/absent"), HasSubstr("SLURM_HOSTFILE: "));
}

TEST(Slurm, TasksPreferTheGpusNextToTheirCpus) {
    EXPECT_EQ(shares("SLURM_GPUS_PER_TASK=1", {0, 1, 2, 3}), "2 3 0 1");
    EXPECT_EQ(shares("SLURM_GPUS_PER_TASK=a100:1", {0, 0, 0, 0, 0}), "2 3 0 1 2");
    EXPECT_EQ(shares("SLURM_TRES_PER_TASK=cpu=4,gres/gpu:a=2,gres/gpu:b=1,gres/nic=1", {0}), "0,2,3");
    EXPECT_EQ(shares("SLURM_TRES_PER_TASK=gres:gpu:2", {0, 2}), "2,3 0,1");
    EXPECT_EQ(shares("SLURM_NTASKS_PER_GPU=2", {0, 1, 0, 2}), "2 2 3 0");
    EXPECT_EQ(shares("SLURM_TRES_BIND=gres/nic:closest+gres/gpu:verbose,closest", {0, 3}), "2,3 0,1");
    EXPECT_EQ(shares("SLURM_GPUS_PER_TASK=1 CUDA_VISIBLE_DEVICES=0,1 SLURM_STEP_GPUS=1,2", {0, 2}), "1 0");
}

TEST(Slurm, AMapNamesGpusByTheirNumbersAndStartsAgain) {
    EXPECT_EQ(shares("SLURM_GPU_BIND=map_gpu:3*2,0x1 SLURM_GPUS_PER_TASK=2", {0, 0, 0, 0}), "3 3 1 3");
    EXPECT_EQ(shares("SLURM_TRES_BIND=gres/gpu:mask:0xc,3 CUDA_VISIBLE_DEVICES=1,2", {0, 0}), "2 1");
    EXPECT_EQ(shares("SLURM_GPU_BIND=map_gpu:0,3 CUDA_VISIBLE_DEVICES=2,3", {0, 0}), "2 3");
    EXPECT_EQ(shares("SLURM_GPU_BIND=map_gpu:1,0 CUDA_VISIBLE_DEVICES=MIG-a,MIG-b", {0, 0}), "MIG-b MIG-a");
}

TEST(Slurm, ABindingThatCannotBeReadNamesItsVariable) {
    for (const char* binding :
         {"nearest", "map_gpu:", "map_gpu:x", "map_gpu:64", "mask_gpu:1*0", "per_task:0"})
        EXPECT_THAT(shares(fmt::format("SLURM_GPU_BIND={}", binding), {0}), HasSubstr("SLURM_GPU_BIND: "));
}

TEST(Slurm, AProgramThatCannotStartIsBlamedOnItsHostThoughCurrentReleasesLeaveTheNameOut) {
    const std::string cause =
        "[2027-01-04T21:21:09.555] error: execve(): /opt/yrun: No such file or directory\n";
    EXPECT_EQ(kSlurm.step_starter->error_message(cause), "");
    EXPECT_EQ(
        kSlurm.step_starter->error_message(cause + "srun: error: node2: task 1: Exited with exit code 2\n"),
        "srun: error: node2: execve(): /opt/yrun: No such file or directory");
}

TEST(Slurm, AReapersWordsSayMoreThanItsStatus) {
    EXPECT_EQ(kSlurm.step_starter->error_message(
                  "srun: error: node1: task 0: Exited with exit code 137\nits agent was killed by SIGKILL\n"),
              "its agent was killed by SIGKILL");
}

TEST(Slurm, ItsOwnListOfGpusIsToldFromTheUsers) {
    become_job("SLURM_GPUS_ON_NODE=2 SLURM_JOB_GPUS=2,3");
    for (const char* list : {"2,3", "0,1", "MIG-a,MIG-b"}) EXPECT_TRUE(kSlurm.has_set_gpus(list)) << list;
    for (const char* list : {"3", "0", "3,2", "1,0"}) EXPECT_FALSE(kSlurm.has_set_gpus(list)) << list;
}

} // namespace
} // namespace yasmin
