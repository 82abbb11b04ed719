// Placement on described machines, through hwloc as on real ones.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <set>

#include "base/text.hpp"
#include "hostfiles/hostfile.hpp"
#include "launcher/placement/assignment.hpp"
#include "launcher/plan/planner.hpp"
#include "tests/plan/outcome.hpp"

namespace yasmin {
namespace {

/// 2 sockets, 4 NUMA nodes, 8 caches and 64 cores, whose threads are CPUs N and N + 64.
constexpr const char* kLargeMachine = "pack:2 numa:2 l3:2 core:8 pu:2(indexes=2*64:1*2)";

class Described : public testing::Test {
protected:
    void SetUp() override { TearDown(); }
    void TearDown() override {
        for (const char* name :
             {"HWLOC_SYNTHETIC", "HWLOC_XMLFILE", "CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS"})
            ::unsetenv(name);
    }

    /// Each rank's CPUs, and after "g" its GPUs.
    static std::string bound(std::string_view line) {
        return outcome_of([&] {
            std::vector<std::string> words = {"yrun", "--no-defaults"};
            for (const std::string_view word : split(line)) words.emplace_back(word);
            words.emplace_back("app");
            std::vector<const char*> argv(words.size());
            std::transform(words.begin(), words.end(), argv.begin(),
                           [](const std::string& word) { return word.c_str(); });
            const Options options = parse_command_line(static_cast<int>(argv.size()), argv.data());
            std::vector<std::string> shares;
            AvailableHosts available{.shared = parse_host_list("a")};
            if (!options.rankfile.empty()) available.rankfile = read_rankfile(options.rankfile);
            const Plan plan = make_plan(options, available);
            for (const Binding& binding :
                 bind_ranks(plan.job.placement, cpu_requests(plan.job, plan.hosts[0]))) {
                shares.push_back((binding.cpus.empty() ? "any" : as_ranges(binding.cpus)) +
                                 (binding.gpus.empty() ? "" : "g" + binding.gpus));
            }
            return joined(shares, " ");
        });
    }

    static void expect(std::initializer_list<std::pair<std::string_view, std::string_view>> rows) {
        for (const auto& [line, shares] : rows) {
            const std::string outcome = bound(line);
            EXPECT_EQ(shares.starts_with("refused") ? outcome.substr(0, shares.size()) : outcome, shares)
                << line;
        }
    }
};

TEST_F(Described, CpusOfALargeMachine) {
    ::setenv("HWLOC_SYNTHETIC", kLargeMachine, 1);
    EXPECT_EQ(count_objects(Level::kCore), 64);
    EXPECT_EQ(count_objects(Level::kNuma), 4);
    expect({
        {"-n 2", "any any"},
        {"-n 2 --map-by node", "any any"},
        {"-n 2 --map-by slot", "any any"},
        {"-n 2 --map-by socket --bind-to none", "any any"},
        {"-n 3 --bind-to core", "0,64 1,65 2,66"},
        {"-n 3 --bind-to hwthread", "0 64 1"},
        {"-n 2 --map-by core --bind-to hwthread", "0 1"},
        {"-n 2 --bind-to l3cache", "0-7,64-71 8-15,72-79"},
        {"-n 3 --bind-to socket", "0-31,64-95 32-63,96-127 0-31,64-95"},
        {"-n 2 --map-by slot --bind-to socket", "0-31,64-95 0-31,64-95"},
        {"-n 2 --map-by numa", "0-15,64-79 16-31,80-95"},
        {"-n 4 --map-by socket --bind-to core", "0,64 32,96 1,65 33,97"},
        {"-n 4 --map-by socket --bind-to core --rank-by core", "0,64 1,65 32,96 33,97"},
        {"-n 2 --cpus-per-rank 4", "0-3,64-67 4-7,68-71"},
        {"-n 2 -bind-to core:4", "0-3,64-67 4-7,68-71"},
        {"-n 2 --map-by core:PE=2", "0-1,64-65 2-3,66-67"},
        {"-n 2 --map-by slot:PE=3 --use-hwthread-cpus", "0-1,64 2,65-66"},
        {"-n 4 --map-by ppr:2:socket:pe=2", "0-1,64-65 2-3,66-67 32-33,96-97 34-35,98-99"},
        {"-n 2 --map-by ppr:1:numa --bind-to core", "0,64 16,80"},
        {"-n 2 --cpus-per-rank 12 --bind-to l3cache", "0-15,64-79 8-23,72-87"},
        {"-n 3 --cpus-per-rank 32 --bind-to core:overload-allowed", "0-31,64-95 32-63,96-127 0-31,64-95"},
        {"-n 65 --bind-to core", "refused: cannot bind 65 rank(s) to 1 core(s) each: the job has 64 here"},
        {"-n 1 --cpus-per-rank 65 --oversubscribe", "refused: cannot bind"},
        {"-n 1 --map-by numa:PE=17", "refused: cannot bind 1 rank(s) to 17 core(s) each: no numa has"},
        {"-n 1 --gpus-per-rank 1", "refused: cannot give 1 rank(s) 1 GPU(s) each: the job has 0 here"},
    });
    EXPECT_EQ(split(bound("-n 200 --bind-to numa")).size(), 200);
}

TEST_F(Described, EachProgramHasItsOwnNumberOfCores) {
    ::setenv("HWLOC_SYNTHETIC", "pack:2 core:8 pu:1", 1);
    expect({
        {"-n 1 --cpus-per-rank 8 x : -n 4 --cpus-per-rank 2", "0-7 8-9 10-11 12-13 14-15"},
        {"-n 1 --cpus-per-rank 4 x : -n 2", "0-3 4-7 8-11"},
        {"-n 1 --cpus-per-rank 4 x : -n 1 --cpus-per-rank 1 y : -n 1", "0-3 4 5-8"},
        {"-n 2 x : -n 1 --cpus-per-rank 4", "0 1 2-5"},
        {"-n 1 --map-by slot:PE=3 x : -n 2 --map-by slot:PE=2", "0-2 3-4 5-6"},
        {"-n 1 --map-by socket:PE=4 x : -n 2 --map-by socket:PE=2", "0-3 8-9 4-5"},
        {"-n 1 x : -n 1 --map-by slot:PE=2 y : -n 1 --map-by :PE=3", "0 1-2 3-5"},
        {"-n 1 -bind-to core:3 x : -n 1 -bind-to core:2", "0-2 3-4"},
        {"-n 1 -cpus-per-proc 3 x : -n 1 --cpus-per-task 2", "0-2 3-4"},
        {"-n 1 --map-by socket:PE=4 --rank-by core x : -n 2 --map-by :PE=2", "0-3 4-5 8-9"},
        {"-n 1 x : -n 1 --map-by socket:PE=2", "refused: --map-by: applies to the whole job"},
        {"-n 1 --cpus-per-rank 8 x : -n 5 --cpus-per-rank 2",
         "refused: cannot bind 6 rank(s) to 18 core(s) in all: the job has 16 here"},
    });
}

TEST_F(Described, ARankfileNamesCoresByTheirLogicalNumbers) {
    ::setenv("HWLOC_SYNTHETIC", kLargeMachine, 1);
    const std::string path = fmt::format("{}rankfile-{}", testing::TempDir(), ::getpid());
    const auto cpus_of = [&](std::string_view slots, std::string_view options = "") {
        std::ofstream(path) << "# a comment\nrank 0=a slot=" << slots;
        return bound(fmt::format("--rankfile {} {}", path, options));
    };
    const std::pair<std::string_view, std::string_view> rows[] = {{"3", "3,67"},
                                                                  {"1-2,40", "1-2,40,65-66,104"},
                                                                  {"1:0-2", "32-34,96-98"},
                                                                  {"1:0,2", "32,34,96,98"},
                                                                  {"0:1;1:0-1", "1,32-33,65,96-97"},
                                                                  {"0:1, 1:0,1", "1,32-33,65,96-97"},
                                                                  {"0-1:3", "3,35,67,99"},
                                                                  {"1:*", "32-63,96-127"},
                                                                  {"S1", "32-63,96-127"},
                                                                  {"p0,1", "0-127"},
                                                                  {"S1:C2", "34,98"},
                                                                  {"*", "0-127"}};
    for (const auto& [slots, cpus] : rows) EXPECT_EQ(cpus_of(slots), cpus) << slots;
    EXPECT_EQ(cpus_of("1-2", "--use-hwthread-cpus"), "1,64");
    EXPECT_EQ(cpus_of("1", "--bind-to socket --cpus-per-rank 4"), "1,65");
    EXPECT_EQ(cpus_of("1", "--bind-to none"), "any");
    EXPECT_EQ(cpus_of("1\nrank 1=a slot=0-1"), "1,65 0-1,64-65");
    const std::string refusal = fmt::format("refused: {}:2: there is no ", path);
    EXPECT_EQ(cpus_of("60-64"), refusal + "core 64: the job has 64 cores here, counted from 0");
    EXPECT_EQ(cpus_of("2:0"), refusal + "socket 2: the job has 2 sockets here, counted from 0");
    EXPECT_EQ(cpus_of("1:32"), refusal + "core 32: the job has 32 cores on that socket, counted from 0");
    std::remove(path.c_str());
}

/// Four sockets of 16 cores with two GPUs each. The bus numbers run against the sockets' order, as they
/// do on many boards, and the first socket also has the board's display adapter.
std::string gpu_machine() {
    const auto sets = [](std::uint64_t cpus, int nodes) {
        return fmt::format(
            R"(cpuset="0x{0:08x},0x{1:08x}" complete_cpuset="0x{0:08x},0x{1:08x}" nodeset="{2:#x}" complete_nodeset="{2:#x}")",
            cpus >> 32, cpus & 0xffffffff, nodes);
    };
    const auto device = [](int bus, const char* kind) {
        return fmt::format(
            R"(<object type="PCIDev" pci_busid="0000:{:02x}:00.0" pci_type="{} [0000:0000] 00"/>)", bus,
            kind);
    };
    std::string xml = fmt::format(
        "<?xml version=\"1.0\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"
        R"(<topology version="2.0"><object type="Machine" os_index="0" {}>)",
        sets(~0ULL, 15));
    for (int socket = 0; socket < 4; ++socket) {
        const std::string own = sets(0xffffULL << 16 * socket, 1 << socket);
        xml += fmt::format(
            R"(<object type="Package" os_index="{0}" {1}><object type="NUMANode" os_index="{0}" {1}/>)",
            socket, own);
        for (int cpu = 16 * socket; cpu < 16 * socket + 16; ++cpu) {
            xml += fmt::format(
                R"(<object type="Core" os_index="{0}" {1}><object type="PU" os_index="{0}" {1}/></object>)",
                cpu, sets(1ULL << cpu, 1 << socket));
        }
        if (socket == 0) xml += device(1, "0300 [1a03:2000]");
        for (const int slot : {1, 2}) xml += device(0x40 * (3 - socket) + 0x10 * slot, "0302 [10de:20b0]");
        xml += "</object>";
    }
    return xml + "</object></topology>\n";
}

TEST_F(Described, GpusAreNearTheirRanksCores) {
    const std::string path = fmt::format("{}gpus-{}.xml", testing::TempDir(), ::getpid());
    std::ofstream(path) << gpu_machine();
    ::setenv("HWLOC_XMLFILE", path.c_str(), 1);
    expect({
        {"-n 3 --gpus-per-rank 1", "48-63g0 48-63g1 32-47g2"},
        {"-n 2 --gpus-per-rank 4", "32-63g0,1,2,3 0-31g4,5,6,7"},
        {"-n 1 --gpus-per-rank 8", "anyg0,1,2,3,4,5,6,7"},
        {"-n 2 --gpus-per-rank 1 --bind-to none", "anyg0 anyg1"},
        {"-n 4 --gpus-per-rank 1 --cpus-per-rank 8", "48-55g0 56-63g1 32-39g2 40-47g3"},
        {"-n 3 --gpus-per-rank 1 --cpus-per-rank 16", "48-63g0 0-15g1 32-47g2"},
        {"-n 5 --gpus-per-rank 1 --map-by numa --bind-to core", "0g6 16g4 32g2 48g0 1g7"},
        {"-n 4 --gpus-per-rank 1 --map-by ppr:3:socket", "0-15g6 0-15g7 0-15g0 16-31g4"},
        {"-n 3 --gpus-per-rank 4 --oversubscribe", "32-63g0,1,2,3 0-31g4,5,6,7 32-63g0,1,2,3"},
        {"-n 9 --gpus-per-rank 1",
         "refused: cannot give 9 rank(s) 1 GPU(s) each: the job has 8 here; use fewer"},
    });
    EXPECT_EQ(bind_ranks({.gpus_per_rank = 2}, std::vector<CpuRequest>(2))[1].variables,
              (std::vector<std::string>{"CUDA_VISIBLE_DEVICES=2,3", "CUDA_DEVICE_ORDER=PCI_BUS_ID"}));

    std::ofstream(path + ".ranks") << "rank 0=a slot=0:3\nrank 1=a slot=2:0-1\n";
    EXPECT_EQ(bound("--gpus-per-rank 1 --rankfile " + path + ".ranks"), "3g6 32-33g2");
    std::remove((path + ".ranks").c_str());

    ::setenv("CUDA_VISIBLE_DEVICES", "7,2", 1);
    expect(
        {{"-n 2 --gpus-per-rank 1", "0-15g7 32-47g2"}, {"-n 3 --gpus-per-rank 1", "refused: cannot give"}});
    ::setenv("CUDA_VISIBLE_DEVICES", "0,1", 1);
    ::setenv("SLURM_STEP_GPUS", "4,6", 1);
    expect({{"-n 2 --gpus-per-rank 1", "16-31g0 0-15g1"}});
    std::remove(path.c_str());
}

TEST_F(Described, RanksGetCoresOfTheirOwnInsideAnyCpuSet) {
    ::setenv("HWLOC_SYNTHETIC", kLargeMachine, 1);
    const Topology whole = discover_topology(false);
    constexpr Level kMappings[] = {Level::kUnset, Level::kCore, Level::kCache, Level::kNuma, Level::kSocket};
    std::mt19937 random(1);
    int placed = 0;
    for (int round = 0; round < 500; ++round) {
        Topology topology = whole;
        std::erase_if(topology.threads, [&](const HardwareThread&) { return random() % 3 == 0; });
        std::set<int> unclaimed;
        for (const HardwareThread& thread : topology.threads) unclaimed.insert(thread.cpu);
        const Placement placement{.map_by = kMappings[random() % 5],
                                  .cpus_per_rank = static_cast<int>(1 + random() % 4)};
        std::vector<CpuRequest> requests(1 + random() % 20);
        for (CpuRequest& request : requests) request.count = round % 2 ? static_cast<int>(random() % 5) : 0;
        const std::string outcome = outcome_of([&] {
            auto request = requests.begin();
            for (const RankResources& share : assign_shares(topology, placement, requests)) {
                const int count = request++->count;
                std::set<int> cores;
                for (const int cpu : share.cpus) {
                    if (!unclaimed.erase(cpu)) return "a CPU is shared, or outside the set";
                    cores.insert(cpu % 64);
                }
                if (std::ssize(cores) != (count ? count : placement.cpus_per_rank))
                    return "a wrong number of cores";
            }
            ++placed;
            return "";
        });
        EXPECT_TRUE(outcome.empty() || outcome.starts_with("refused: cannot bind"))
            << outcome << " in round " << round;
    }
    EXPECT_GT(placed, 400);
}

} // namespace
} // namespace yasmin
