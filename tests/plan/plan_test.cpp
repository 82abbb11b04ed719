// From a command line to a plan and a rank's environment, in a made-up context.

#include <gtest/gtest.h>
#include <wordexp.h>

#include <fstream>
#include <random>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"
#include "hostfiles/hostfile.hpp"
#include "launcher/options/values.hpp"
#include "launcher/plan/aliases.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/host_choice.hpp"
#include "launcher/plan/rendezvous.hpp"
#include "tests/plan/outcome.hpp"

namespace yasmin {
namespace {

using Row = std::pair<std::string_view, std::string_view>;

class Planning : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_TRUE(::mkdtemp(folder_.data()) && ::chdir(folder_.c_str()) == 0);
        for (const auto& [name, text] : kFiles) std::ofstream(name) << text;
    }
    void TearDown() override {
        for (const auto& file : kFiles) std::remove(file.first);
        ASSERT_TRUE(::chdir("/") == 0 && ::rmdir(folder_.c_str()) == 0);
    }

    static Options options_of(std::string_view line) {
        std::string command(line);
        command.insert(command.find(' '), " --no-defaults");
        wordexp_t words;
        if (::wordexp(command.c_str(), &words, WRDE_NOCMD) != 0) throw std::invalid_argument(command);
        const std::unique_ptr<wordexp_t, void (*)(wordexp_t*)> owner(&words, ::wordfree);
        return parse_command_line(static_cast<int>(words.we_wordc), words.we_wordv);
    }

    Plan plan_of(const Options& options) const { return make_plan(options, choose_hosts(options, context_)); }
    Plan plan_of(std::string_view line) const { return plan_of(options_of(line)); }

    static std::string hosts_of_ranks(const Plan& plan) {
        std::vector<std::string> names;
        for (const int host : plan.host_of_each_rank()) names.push_back(plan.hosts[host].host.name);
        return joined(names, " ");
    }

    /// A refusal need only start as expected.
    void expect(std::initializer_list<Row> rows) const {
        for (const Row& row : rows) {
            const std::string outcome = outcome_of([&] { return hosts_of_ranks(plan_of(row.first)); });
            EXPECT_EQ(row.second.starts_with("refused") ? outcome.substr(0, row.second.size()) : outcome,
                      row.second)
                << row.first;
        }
    }

    /// All that a launch depends on.
    std::string job_of(std::string_view line) const {
        return outcome_of([&] {
            const Options o = options_of(line);
            Plan plan = plan_of(o);
            plan.job.universe = 0;
            std::string bytes = hosts_of_ranks(plan);
            for (const HostPlan& host : plan.hosts) wire::Writer{bytes}(host.slots);
            wire::Writer{bytes}(plan.job, plan.via, o.clean_environment, o.stdin_rank, o.output.label,
                                o.output.timestamp, o.output.merge, o.output.stdout_pattern,
                                o.output.stderr_pattern, o.timeout, o.grace, o.keep_going, o.restarts,
                                o.ssh_options, o.stage, o.dry_run, o.verbosity);
            return bytes;
        });
    }

    static std::vector<std::string> environment_of(const Plan& plan, int host, int local_rank,
                                                   std::vector<const char*> of_agent = {}) {
        of_agent.push_back(nullptr);
        const HostPlan& part = plan.hosts[host];
        std::vector<std::string> all =
            program_environment(plan.job, part, plan.job.program_of(part.ranks[local_rank]), of_agent.data());
        for (std::string& own : rank_environment(plan.job, part, local_rank, {}))
            all.push_back(std::move(own));
        return all;
    }

    /// "NAME=VALUE" must be the only one of its name; "NAME" must be absent.
    static void expect_variables(const std::vector<std::string>& environment, std::string_view expected) {
        for (const std::string_view wanted : split(expected)) {
            const std::string start = fmt::format("{}=", wanted.substr(0, wanted.find('=')));
            std::vector<std::string> found = environment;
            std::erase_if(found,
                          [&](const std::string& assignment) { return !assignment.starts_with(start); });
            EXPECT_EQ(joined(found, " "), wanted.size() < start.size() ? "" : wanted);
        }
    }

    static constexpr std::pair<const char*, const char*> kFiles[] = {
        {"hosts", "a:4\nb:4\n"},
        {"bare", "a\nb\n"},
        {"Ranks", "rank 1=a slot=0\nrank 0=b slot=1:0-2\nrank 2=b slot=0:*\n"},
        {"relative", "rank 0=+n1 slot=0\nrank 1=+n0 slot=0\nrank 2=+N1 slot=1\n"},
        {"unlike", "hosts: [{name: a, directory: /x}, {name: z, directory: /y}]\n"},
        {"aliased", "rank 0=+n2 slot=0\nrank 1=+n1 slot=0\nrank 2=z slot=1\n"},
        {"turns", "b\na\nb\na\n"},
        {"uneven", "b:2\nc:0\na\nb\n"},
        {"capped", "a slots=1 max_slots=2\nb slots=2 max_slots=3\n"},
        {"programs", "# two programs\n-n 1 ./server -p 80\n\n-n 2 ./worker\n"},
        {"groups",
         "hosts: a\ngroups:\n  gpu:\n    hosts: g[1-2]:2\n    directory: /fast\n    interfaces: ib0\n    "
         "env: {A: host, B: host}\n"}};

    std::string folder_ = testing::TempDir() + "plan-XXXXXX";
    HostContext context_{.this_host = "here",
                         .booted_hosts = [] { return parse_host_list("w:2,x"); },
                         .count_objects =
                             [](const std::vector<Host>& hosts, Level level) {
                                 return std::vector<int>(hosts.size(), level == Level::kSocket ? 2 : 8);
                             }};
};

TEST_F(Planning, RanksFillHostsInOrderAndTheListIsWalkedAgain) {
    expect({
        {"yrun app", "here here here here here here here here"},
        {"yrun --cpus-per-rank 4 app", "here here"},
        {"yrun --ppn 1 -n 2 app", "here here"},
        {"yrun -H a:2,b app", "a a b"},
        {"yrun -H a,b,a app", "a a b"},
        {"yrun -H a -H b app", "a b"},
        {"yrun -H a:2,b -n 7 app", "a a b a a b a"},
        {"yrun -H a:3,b --map-by node -n 7 app", "a b a a a b a"},
        {"yrun -f capped -n 5 app", "a b b a b"},
        {"yrun -f capped -n 6 app", "refused: 6 ranks do not fit: max_slots allows 5"},
        {"mpirun -H a,b -nooversubscribe -n 3 app", "refused: 3 ranks do not fit in 2 slots"},
        {"yrun -f hosts --ppn 1 app", "a b"},
        {"yrun -f bare --ppn cores --cpus-per-rank 3 app", "a a b b"},
        {"yrun -f hosts --map-by ppr:1:socket app", "a a b b"},
        {"yrun -f hosts --map-by node --rank-by slot -n 5 app", "a a a b b"},
        {"yrun -f hosts --rank-by node -n 6 app", "a b a b a a"},
        {"yrun -f hosts -H b app", "b b b b"},
        {"yrun -f hosts -H b:1,a:2 app", "b a a"},
        {"yrun -f hosts -H c app", "refused: -H: c is not among the hosts of hosts"},
        {"yrun -f groups -H @gpu app", "g1 g1 g2 g2"},
        {"yrun -f groups --exclude @gpu app", "a"},
        {"yrun -H n[1-4].x --exclude n[2-3] app", "n1.x n4.x"},
        {"yrun -H a --exclude A app", "refused: --exclude leaves no hosts"},
        {"yrun --booted app", "w w x"},
        {"yrun -n 2 --stdin 2 app", "refused: --stdin: the job has no rank 2"},
    });
}

TEST_F(Planning, AHostThatIsNamedAgainKeepsItsTurnUnderTheNameMpiexec) {
    expect({
        {"yrun -f turns app", "b b a a"},
        {"mpirun -f turns app", "b b a a"},
        {"mpiexec -f turns app", "b a b a"},
        {"mpiexec -f uneven -n 9 app", "b b a b b b a b b"},
        {"mpiexec -hosts b,a,b -n 5 app", "b a b b a"},
        {"mpiexec -f turns -ppn 2 app", "b b a a b b a a"},
        {"mpiexec -hosts b,b,a -ppn 1 -n 4 app", "b a b a"},
        {"mpiexec -hosts b,c,b,a --exclude c -ppn 1 app", "b a"},
        {"mpiexec -f hosts -hosts b,a,b app", "b a a a a b"},
        {"mpiexec -f turns -n 1 x : -n 2 y", "b a b"},
        {"mpiexec -f uneven -rr app", "b a b b"},
    });
}

TEST_F(Planning, SeqGivesEachLineARank) {
    expect({
        {"yrun -f turns --map-by seq app", "b a b a"},
        {"mpirun -f uneven --map-by seq app", "b a b"},
        {"mpirun -f bare --map-by seq -n 3 app", "a b a"},
        {"yrun -H 'a,a,b:4,n[1-2],a' --map-by seq app", "a a b n1 n2 a"},
        {"yrun -f groups --map-by seq app", "a g1 g2"},
        {"yrun -f turns --map-by seq -n 1 x : y", "b a b a"},
        {"yrun -f turns --map-by seq --map-by slot app", "b b a a"},
    });
}

TEST_F(Planning, ARankfileGivesEachRankItsHost) {
    expect({
        {"yrun --rankfile Ranks app", "b a b"},
        {"yrun --rankfile Ranks -n 2 app", "b a"},
        {"yrun --rankfile Ranks -n 1 x : y", "b a b"},
        {"yrun --rankfile Ranks -H a.site,b.site app", "b.site a.site b.site"},
        {"mpirun -H c,d -rf relative app", "d c d"},
        {"mpirun -hostfile bare -rf relative app", "b a b"},
        {"yrun --rankfile Ranks -n 4 app",
         "refused: Ranks: the job has 4 ranks, but there is no line for rank 3"},
        {"yrun --rankfile Ranks -H b app", "refused: Ranks:1: a is not among the job's hosts"},
        {"yrun --rankfile Ranks --exclude a app", "refused: Ranks:1: a is not among the job's hosts"},
        {"yrun --rankfile relative app", "refused: relative:1: there is no +n1: the job has 1 host,"},
        {"yrun --map-by rankfile app",
         "refused: --map-by: \"rankfile\" is not of the form rankfile:file=FILE"},
    });
    context_.allocation = Allocation{parse_host_list("a:2,b")};
    expect({
        {"yrun --rankfile relative app", "refused: relative:3: b takes at most 1 rank in this allocation"},
        {"yrun --rankfile Ranks --oversubscribe app", "b a b"},
    });
    context_.allocation = Allocation{parse_host_list("cn-a,cn-b:2")};
    context_.managers_name = [](const std::string& name) { return "cn-" + name; };
    expect({{"yrun --rankfile Ranks app", "cn-b cn-a cn-b"}});
}

TEST(Rankfiles, AreReadAsPeopleTypeThemOrRefusedWithTheLine) {
    const Row rows[] = {
        {"\xEF\xBB\xBFRank 1 = al@b\tSlots = 0 , 2 # late\r\n\r\n/* x */ rank 0=[::1] slot=1:*",
         "::1 1:* b 0,2"},
        {"", "refused: F: no ranks: the file is empty"},
        {"a slots=4", "refused: F:1: \"a slots=4\" is not of the form \"rank 0=node1 slot=0-3\""},
        {"\nrank 0=a", "refused: F:2: \"rank 0=a\" is not of the form"},
        {"rank x=a slot=0", "refused: F:1: \"x\" is not a number"},
        {"rank 0=n[1-2] slot=0", "refused: F:1: \"n[1-2]\" is not the name of one host"},
        {"rank 0=+e1 slot=0", "refused: F:1: \"+e1\" is not a relative host"},
        {"rank 0=a slot=3-1", "refused: F:1: \"3-1\" is not a list of cores"},
        {"rank 0=a slot=1 2", "refused: F:1: \"1 2\" is not a list of cores"},
        {"rank 0=a slot=0:", "refused: F:1: \"0:\" is not a list of cores"},
        {"rank 0=a slot=0\nrank 0=b slot=0", "refused: F:2: rank 0 is already on line 1"},
        {"rank 1=a slot=0", "refused: F:1: there is a rank 1, but no line for rank 0"}};
    for (const Row& row : rows) {
        const std::string outcome = outcome_of([&] {
            const Rankfile file = parse_rankfile(row.first, "F");
            std::vector<std::string> words;
            for (const RankfileLine& line : file.lines)
                words.push_back(file.hosts[line.host].name + " " + line.slots);
            return joined(words, " ");
        });
        EXPECT_EQ(outcome.substr(0, row.second.size()), row.second);
    }
}

TEST_F(Planning, WhereSlotsAreCoresARankTakesAsManyAsItsProgramAsksFor) {
    expect({
        {"mpirun -f bare -n 1 --cpus-per-rank 6 x : -n 4 --cpus-per-rank 2 y", "a a b b b"},
        {"mpirun -f bare -n 2 --cpus-per-rank 6 x : --cpus-per-rank 2 y", "a b a b"},
        {"mpirun -f bare -n 3 x : -n 1 --cpus-per-rank 6 y", "a a a b"},
        {"mpirun -f bare --cpus-per-rank 4 x : -n 2 --cpus-per-rank 1 y", "a a b b b"},
        {"yrun -f hosts -n 1 --cpus-per-rank 6 x : -n 4 --cpus-per-rank 2 y", "a a a a b"},
    });
}

TEST_F(Planning, AliasesBecomeOneHost) {
    // In each line, z is another name of a.
    const Row rows[] = {
        {"yrun -H a:2,b,z app", "a a b a"},
        {"yrun -H z,a -n 3 app", "z z z"},
        {"yrun -H a,al@z,b --map-by node app", "a b a"},
        {"yrun -H a,z,b --ppn 2 app", "a a b b"},
        {"yrun -H a,z,b --ppn 1 -n 2 app", "a b"},
        {"yrun -H a,z --ppn cores --cpus-per-rank 4 app", "a a"},
        {"yrun -H a,z --map-by ppr:1:socket app", "a a"},
        {"yrun -H a,b,z --map-by seq app", "a b a"},
        {"mpiexec -hosts a,b,z -ppn 2 app", "a a b b a a"},
        {"mpiexec -n 1 -host a x : -n 2 -host z y", "a a a"},
        {"yrun -H z,b,a --rankfile aliased app", "a b a"},
        {"yrun -f unlike app",
         "refused: z is another name of a, so a is listed twice, with different directories"}};
    for (const auto& [line, expected] : rows) {
        const Options options = options_of(line);
        const AvailableHosts available = choose_hosts(options, context_);
        const Plan plan = make_plan(options, available);
        std::vector<int> places;
        for (const HostPlan& host : plan.hosts) {
            if (host.host.name == "a" || host.host.name == "z") places.push_back(host.index);
        }
        const auto merged = [&] {
            return hosts_of_ranks(
                make_plan(options, merge_aliases(options, available, plan, {{places.at(1), places[0]}})));
        };
        EXPECT_EQ(outcome_of(merged), expected) << line;
    }
}

TEST(Rendezvous, IsTheNameOnlyIfEveryHostCanUseIt) {
    // An address's subnet is its first number.
    const auto view = [](std::string_view own, std::string_view resolved, std::string login = "",
                         int chosen = 0) {
        NetworkView result{.chosen = chosen, .login = std::move(login)};
        for (const std::string_view address : split(own))
            result.own.push_back(
                {.text = std::string(address), .subnet = std::string(split(address, ".")[0])});
        for (const std::string_view address : split(resolved)) result.resolved.emplace_back(address);
        return result;
    };
    const std::pair<std::vector<NetworkView>, std::string_view> rows[] = {
        {{view("10.1", "127.0.1.1"), view("10.2", "10.1")}, "name"},
        {{view("10.1", "127.0.1.1"), view("10.2", "")}, "10.1"},
        {{view("10.1", "127.0.0.1"), view("10.2", "127.0.0.1")}, "10.1"},
        {{view("10.1", "10.9"), view("10.2", "10.9")}, "10.1"},
        {{view("172.1 99.1 10.1", "", "99.1"), view("172.1 10.2", "")}, "10.1"},
        {{view("10.1 11.1", "", "11.1"), view("10.2 11.2", "")}, "11.1"},
        {{view("11.1 10.1", "", "10.1", 1), view("10.2 11.2", "")}, "11.1"},
        {{view("172.1 12.1 10.1", "", "10.1"), view("172.1 11.2", "")}, "10.1"},
        {{view("10.1", "99.1"), view("11.2", "99.1")}, "name"},
        {{view("10.1", "")}, "10.1"},
        {{view("", "")}, "127.0.0.1"}};
    for (const auto& row : rows) EXPECT_EQ(choose_rendezvous("name", row.first), row.second) << &row - rows;
}

TEST_F(Planning, AnAllocationCanGiveTheOrderOfRanks) {
    context_.allocation = Allocation{.hosts = parse_host_list("a:2,b:2,c,a"), .in_order = true};
    expect({
        {"yrun app", "a a b b c a"},
        {"yrun --exclude b app", "a a c a"},
        {"yrun -n 8 --oversubscribe app", "a a b b c a a a"},
        {"yrun --map-by slot app", "a a a b b c"},
        {"yrun --map-by node app", "a b c a b a"},
        {"mpiexec -ppn 1 app", "a b c"},
        {"yrun -H c,a,b,a --map-by seq app", "c a b a"},
    });
}

TEST_F(Planning, ProgramsShareTheHostsUnlessTheyHaveTheirOwn) {
    expect({
        {"yrun -H a:2,b:2 -n 1 x : -n 2 y", "a a b"},
        {"yrun -H a:2,b:2 x : -n 1 y", "a a b b"},
        {"yrun -H a,b,c --map-by node -n 1 x : -n 2 y", "a b c"},
        {"yrun -H a:2 x : -H b:3 y", "a a b b b"},
        {"yrun -H a x : -H a y", "a a"},
        {"yrun -f hosts -n 5 x : -n 1 -H c y", "refused: -H: c is not among"},
        {"mpiexec -f hosts -n 1 -host b x : y", "b a a a a b b b"},
        {"mpirun -H a:2 -n 1 x : -n 1 y", "a a"},
        {"yrun -H a x : y", "refused: the other programs take every slot"},
    });
    const Plan plan = plan_of("yrun -n 2 -x A=1 --wdir w x '' : -n 1 -x A=2 --wdir /v -- y : z");
    ASSERT_EQ(plan.job.programs.size(), 2);
    EXPECT_EQ(plan.job.programs[0].argv, (std::vector<std::string>{"x", ""}));
    EXPECT_EQ(plan.job.programs[1].argv, (std::vector<std::string>{"y", ":", "z"}));
    expect_variables(environment_of(plan, 0, 1), "A=1 PWD=/w");
    expect_variables(environment_of(plan, 0, 2), "A=2 PWD=/v");
    expect_variables(environment_of(plan_of("mpiexec -n 1 -env A 1 x : -n 1 -genv B 2 y"), 0, 0), "A=1 B=2");
    expect_variables(environment_of(plan_of("mpiexec -n 1 -env A 1 x : -n 1 -genv B 2 y"), 0, 1), "A B=2");
}

TEST_F(Planning, AnAllocationBoundsTheJob) {
    context_.allocation = Allocation{parse_host_list("here:2,b.site:2"), 3};
    expect({
        {"yrun app", "here here b.site"},
        {"yrun -n 4 app", "here here b.site b.site"},
        {"yrun -n 5 app", "refused: 5 ranks do not fit in the 4 slots that the allocation has"},
        {"yrun -n 5 --oversubscribe app", "here here b.site b.site here"},
        {"yrun --ppn 1 app", "here b.site"},
        {"yrun --exclude here app", "b.site b.site"},
        {"yrun -H b,localhost app", "b.site here"},
        {"yrun -H b -n 2 app", "b.site b.site"},
        {"yrun -H b:3 app", "refused: b.site is listed with 3 slots, but the allocation has 2"},
        {"yrun -H b,c --oversubscribe app", "refused: c is not in this job's allocation"},
    });
}

TEST_F(Planning, EveryRankIsPlacedOnceAndNoHostIsALapAhead) {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        AvailableHosts available;
        for (int i = 0, count = static_cast<int>(1 + random() % 6); i < count; ++i) {
            available.shared.add(
                {.name = fmt::format("n{}", i), .slots = static_cast<int>(1 + random() % 4)});
        }
        const int ranks = static_cast<int>(1 + random() % 50), laps = ranks / available.shared.slots();
        const Plan plan = make_plan(
            {.programs = {{.argv = {"app"}, .ranks = ranks}}, .placement = {.across_hosts = round % 2 == 0}},
            available);
        std::vector<int> placed(ranks);
        for (const HostPlan& host : plan.hosts) {
            for (const int rank : host.ranks) ++placed.at(rank);
            EXPECT_TRUE(std::ssize(host.ranks) >= laps * host.host.slots &&
                        std::ssize(host.ranks) <= (laps + 1) * host.host.slots);
        }
        EXPECT_EQ(placed, std::vector<int>(ranks, 1));
        EXPECT_EQ(plan.hosts.size() + plan.idle_hosts.size(), available.shared.size());
    }
}

TEST_F(Planning, OtherLaunchersLinesAreHonouredOrRefusedWithTheCure) {
    const std::string table = read_file(SOURCE_DIR "/tests/plan/launch_lines.txt");
    std::string_view launch;
    int rows = 0;
    for (const std::string_view line : split(table, "\n")) {
        if (!line.starts_with("  ")) {
            launch = line;
            continue;
        }
        const std::string job = job_of(launch);
        ++rows;
        if (line[2] == '=') {
            EXPECT_FALSE(job.starts_with("refused")) << launch << '\n' << job;
            EXPECT_EQ(job, job_of(line.substr(4))) << launch;
        } else {
            EXPECT_TRUE(job.starts_with("refused") && job.find(line.substr(4)) != std::string::npos)
                << launch << '\n'
                << job;
        }
    }
    EXPECT_GT(rows, 50);
}

TEST_F(Planning, AWrongUsageNamesTheOption) {
    expect({
        {"yrun -n 2", "refused: no program to run"},
        {"yrun x :", "refused: no program after \":\""},
        {"yrun -n", "refused: -n: a value is needed"},
        {"yrun -np two app", "refused: -np: \"two\" is not a number"},
        {"yrun -n 0 app", "refused: -n: \"0\" is out of range"},
        {"yrun -n 99999999999 app", "refused: -n: \"99999999999\" is out of range"},
        {"yrun -H '' app", "refused: -H: a value is needed"},
        {"yrun -H -oProxyCommand=x app", "refused: -H: \"-oProxyCommand=x\" is not a host name"},
        {"yrun -f absent app", "refused: cannot read absent: No such file"},
        {"yrun -f /dev/zero app", "refused: /dev/zero: this is binary"},
        {"yrun --label=perhaps app", "refused: --label: the value must be true or false"},
        {"yrun --timeout soon app", "refused: --timeout: \"soon\" is not a time"},
        {"yrun --via telnet app", "refused: --via: \"telnet\" is not one of"},
        {"yrun --lable app", "refused: unknown option \"--lable\""},
    });
}

TEST(Durations, HaveUnitsOrAreSeconds) {
    const Row rows[] = {{"90", "90000"},     {"1.5", "1500"},      {"250ms", "250"}, {"1h30m", "5400000"},
                        {"2d", "172800000"}, {"0:01:30", "90000"}, {"0", "0"}};
    for (const auto& [text, millis] : rows) EXPECT_EQ(std::to_string(parse_duration(text).count()), millis);
    for (const char* wrong : {"", "s", "-1", "1h30", "10:00", "1.2.3", "1e9", "99999d"})
        EXPECT_THROW(parse_duration(wrong), Error) << wrong;
}

TEST_F(Planning, RanksAreDescribedUnderEveryLaunchersNames) {
    Plan plan = plan_of("yrun -H a:2,b:3 --torch-env -x RANK=9 app");
    expect_variables(
        environment_of(plan, 1, 1),
        "YASMIN_RANK=3 YASMIN_SIZE=5 YASMIN_LOCAL_RANK=1 YASMIN_LOCAL_SIZE=3 OMPI_COMM_WORLD_RANK=3 "
        "OMPI_COMM_WORLD_SIZE=5 OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=3 "
        "OMPI_COMM_WORLD_NODE_RANK=1 "
        "MPI_LOCALRANKID=1 MPI_LOCALNRANKS=3 RANK=3 LOCAL_RANK=1 WORLD_SIZE=5 SLURM_PROCID");
    plan.job.manager = "slurm";
    plan.job.environment =
        variables_to_pass_on({"SLURM_PROCID=0", "SLURM_JOB_ID=7", "CUDA_VISIBLE_DEVICES=0"}, true);
    expect_variables(
        environment_of(plan, 1, 2, {"SLURM_PROCID=1", "SLURM_NTASKS=2", "CUDA_VISIBLE_DEVICES=2,3"}),
        "SLURM_PROCID=4 SLURM_LOCALID=2 SLURM_NODEID=1 SLURM_NTASKS=5 SLURM_JOB_ID=7 "
        "CUDA_VISIBLE_DEVICES=2,3");
}

TEST_F(Planning, WhatBelongsToTheCallersHostStaysBehind) {
    Plan plan = plan_of("yrun -f groups -H @gpu --wdir run -x B=option app");
    plan.job.environment = variables_to_pass_on(
        {"A=caller", "USER=ann", "HOME=/chosen", "DISPLAY=:0", "SSH_AUTH_SOCK=/here", "PMI_FD=5",
         "PMIX_RANK=1", "PMIX_MCA_gds=hash", "YASMIN_RANK=7", "CUDA_VISIBLE_DEVICES=1"},
        false);
    expect_variables(
        environment_of(plan, 0, 0,
                       {"USER=ann", "HOME=/home/ann", "SSH_AUTH_SOCK=/there", "PATH=/bin", "OTHER=1"}),
        "A=host B=option HOME=/chosen DISPLAY SSH_AUTH_SOCK=/there PMI_FD PMIX_RANK PMIX_MCA_gds=hash "
        "YASMIN_RANK=0 "
        "CUDA_VISIBLE_DEVICES=1 PATH=/bin OTHER PWD=/fast/run YASMIN_INTERFACES=ib0");
    expect_variables(environment_of(plan, 0, 0, {"USER=bob", "HOME=/home/bob"}), "USER=bob HOME=/home/bob");
}

} // namespace
} // namespace yasmin
