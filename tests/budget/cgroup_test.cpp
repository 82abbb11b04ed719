// Reading what the kernel says of cgroups, their memory and their OOM kills.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "base/memory_limits.hpp"
#include "base/oom_watch.hpp"
#include "base/text.hpp"
#include "runtime/memory/memory_meter.hpp"

namespace yasmin {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;

constexpr std::string_view kHybridMounts =
    "30 25 0:26 / /sys/fs/cgroup/unified rw shared:5 - cgroup2 cgroup2 rw\n"
    "31 25 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 25 0:28 / /cg rw shared:9 - cgroup cgroup rw,hugetlb,memory\n";

TEST(Cgroup, IsFoundInTheHierarchyThatHasTheController) {
    const Cgroup v1 = locate_cgroup("memory", "0::/user\n4:hugetlb,memory:/slurm/job_7\n", kHybridMounts);
    EXPECT_FALSE(v1.is_v2);
    EXPECT_THAT(v1.folders, ElementsAre("/cg/slurm/job_7", "/cg/slurm", "/cg"));
    const Cgroup v2 = locate_cgroup("pids", "4:hugetlb,memory:/slurm\n0::/user\n", kHybridMounts);
    EXPECT_TRUE(v2.is_v2);
    EXPECT_THAT(v2.folders, ElementsAre("/sys/fs/cgroup/unified/user", "/sys/fs/cgroup/unified"));
}

TEST(Cgroup, IsFoundInAContainerThatSeesOnlyItsOwn) {
    constexpr std::string_view kMounts = "9 8 0:28 /docker/abc /cg ro - cgroup cgroup rw,memory\n";
    EXPECT_THAT(locate_cgroup("memory", "4:memory:/docker/abc\n", kMounts).folders, ElementsAre("/cg"));
    EXPECT_THAT(locate_cgroup("memory", "4:memory:/docker/abc/a\n", kMounts).folders,
                ElementsAre("/cg/a", "/cg"));
    EXPECT_THAT(locate_cgroup("memory", "4:memory:/docker/abcd\n", kMounts).folders, ElementsAre());
    EXPECT_THAT(locate_cgroup("memory", "0::/../other\n", kHybridMounts).folders, ElementsAre());
    EXPECT_THAT(locate_cgroup("memory", "", kHybridMounts).folders, ElementsAre());
}

TEST(Cgroup, HasTheLimitsOfItsAncestors) {
    const std::string root = testing::TempDir() + "cgroup-" + random_hex(4);
    std::filesystem::create_directories(root + "/job/step/task");
    std::ofstream(root + "/job/memory.max") << "2097152\n";
    std::ofstream(root + "/job/step/memory.max") << "2097152\n";
    std::ofstream(root + "/job/step/task/memory.max") << "max\n";
    const Cgroup task{true, {root + "/job/step/task", root + "/job/step", root + "/job", root}};
    const auto of = [](const std::string& folder) { return Field(&MemoryLimit::folder, folder); };
    EXPECT_THAT(memory_limits(task), ElementsAre(of(""), of(root + "/job")));
    std::ofstream(root + "/job/step/task/memory.max") << "1048576\n";
    EXPECT_THAT(memory_limits(task), ElementsAre(of(""), of(root + "/job"), of(task.folders[0])));
    EXPECT_EQ(memory_limits(task).back().bytes, 1 << 20);
    std::filesystem::remove_all(root);
}

TEST(MemoryUse, LeavesOutThePageCache) {
    using namespace runtime;
    const CgroupMemory v1 = parse_memory_stat(
        false, 14096,
        "shmem 1\ntotal_rss_huge 7\ntotal_rss 1024\ntotal_shmem 2048\ntotal_inactive_file 10000\n");
    const CgroupMemory v2 =
        parse_memory_stat(true, 14096, "anon 1024\nshmem 2048\ninactive_file 9000\nactive_file 1000\n");
    for (const MemoryUse use :
         {use_in_cgroup(1, v1, v1), use_in_cgroup(1, v2, v2),
          use_in_host(1, "Cached:  99999 kB\nAnonPages:     1 kB\nShmem:    2 kB\nPageTables:  1 kB\n")}) {
        EXPECT_EQ(use.used, 4096);
        EXPECT_EQ(use.shared, 2048);
    }
}

TEST(MemoryUse, DoesNotTrustAnAncestorsOldStatistics) {
    using runtime::use_in_cgroup;
    EXPECT_EQ(use_in_cgroup(400, {5, 0, 100, 200}, {5, 0, 5, 0}).used, 5) << "the last job has gone";
    EXPECT_EQ(use_in_cgroup(400, {400, 395, 5, 0}, {400, 100, 300, 0}).used, 300)
        << "the page cache has shrunk";
    EXPECT_EQ(use_in_cgroup(400, {305, 0, 10, 0}, {5, 0, 5, 0}).used, 305) << "a sibling has grown";
}

TEST(Sizes, AreExactOrHaveThreeDigits) {
    EXPECT_EQ(in_bytes(0), "0 bytes");
    EXPECT_EQ(in_bytes(400 << 20), "400 MiB");
    EXPECT_EQ(in_bytes(1500 << 20), "1500 MiB");
    EXPECT_EQ(in_bytes(std::size_t{12800} << 20), "12.5 GiB");
    EXPECT_EQ(in_bytes(std::size_t{1} << 30), "1 GiB");
    EXPECT_EQ(in_bytes(SIZE_MAX), "16 EiB");
}

const OomKills::Time kStart{1h};

TEST(OomKills, ExplainOneDeathEach) {
    OomKills kills(10);
    EXPECT_FALSE(kills.claim({10, 3}, kStart, 0)) << "those of earlier jobs";
    EXPECT_TRUE(kills.claim({12, 5}, kStart, 0));
    EXPECT_TRUE(kills.claim({12, 5}, kStart, 0));
    EXPECT_FALSE(kills.claim({12, 5}, kStart, 0));
    EXPECT_FALSE(OomKills().claim({12, 5}, kStart, 0));
}

TEST(OomKills, InOtherCgroupsExplainNothing) {
    OomKills kills(10);
    kills.note({10, 3}, kStart);
    EXPECT_FALSE(kills.claim({11, 3}, kStart, 0));
    EXPECT_TRUE(OomKills(10).claim({11, std::nullopt}, kStart, 0))
        << "with no cgroup, the host's count decides";
}

TEST(OomKills, ExplainOnlyADeathThatFollowsSoon) {
    OomKills kills(10);
    kills.note({11, 1}, kStart);
    EXPECT_FALSE(kills.claim({11, 1}, kStart + 5s, 1 << 20));
    EXPECT_TRUE(kills.claim({11, 1}, kStart + 5s, std::size_t{100} << 30)) << "a large process dies slowly";
}

} // namespace
} // namespace yasmin
