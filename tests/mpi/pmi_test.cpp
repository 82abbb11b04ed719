// PMI from a rank's bytes to the coordinator and back, with no socket in between.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "base/error.hpp"
#include "launcher/mpi/spawn_planner.hpp"
#include "tests/mpi/job_in_memory.hpp"

namespace yasmin {
namespace {

using namespace pmi;
using Job = JobInMemory;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Codec, Pmi2CarriesAnyValueInAnyPieces) {
    std::mt19937 random(1);
    for (int round = 0; round < 500; ++round) {
        pmi::Command command{"kvs-put"};
        for (const char* key : {"key", "value"}) {
            std::string value(random() % 6, ' ');
            for (char& letter : value) letter = ";= \na"[random() % 5];
            command.fields.emplace_back(key, value);
        }
        const std::string bytes = encode_pmi2(command) + "rest";
        std::string_view part = std::string_view(bytes).substr(0, random() % (bytes.size() - 4)),
                         whole = bytes;
        EXPECT_FALSE(take_pmi2(part));
        EXPECT_TRUE(take_pmi2(whole) == command);
        EXPECT_EQ(whole, "rest");
    }
}

TEST(Codec, Pmi1KeepsBlanksInFreeText) {
    std::string_view input = "cmd=put  key=my key value=a b=c \ncmd=";
    EXPECT_EQ(take_pmi1(input)->fields, (Entries{{"key", "my key"}, {"value", "a b=c "}}));
    EXPECT_FALSE(take_pmi1(input));
}

TEST(PortGreeting, FindsTheIdInAnyPiecesAndKeepsItsCommand) {
    const std::string init = "cmd=init pmi_version=2 pmi_subversion=0\n";
    const Entries greetings{{"", "cmd=initack pmiid=7\n"},
                            {init, encode_pmi2({"fullinit", {{"srcid", "7"}}})},
                            {init, encode_pmi2({"fullinit", {{"pmirank", "7"}}})}};
    for (const auto& [first, second] : greetings) {
        PortGreeting greeting;
        std::string replies;
        for (const char letter : first + second) {
            EXPECT_FALSE(greeting.id());
            replies += greeting.receive({&letter, 1});
        }
        EXPECT_EQ(greeting.id(), 7);
        EXPECT_EQ(greeting.rest(), second);
        EXPECT_EQ(replies, first.empty() ? "" : "cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0\n");
    }
    EXPECT_THROW(PortGreeting().receive("cmd=init pmi_version=1 pmi_subversion=1\n"), Error);
}

TEST(Mapping, DescribesHostsInBlocks) {
    EXPECT_EQ(process_mapping({0}), "(vector,(0,1,1))");
    EXPECT_EQ(process_mapping({0, 0, 1, 1, 2}), "(vector,(0,2,2),(2,1,1))");
    EXPECT_EQ(process_mapping({0, 1, 0, 1, 0}), "(vector,(0,2,1),(0,2,1),(0,1,1))");
    std::vector<int> round_robin(10'001), irregular;
    for (int rank = 0; rank < 10'001; ++rank) round_robin[rank] = rank % 3;
    EXPECT_EQ(process_mapping(round_robin), "(vector,(0,3,1))");
    for (int host = 0; host < 500; ++host) irregular.insert(irregular.end(), 1 + host % 2, host);
    EXPECT_EQ(process_mapping(irregular), std::nullopt);
}

TEST(Pmi1, AnswersEachQuestion) {
    Job job({4, 4, 2});
    const std::pair<std::string, std::string> dialogue[] = {
        {"init pmi_version=3 pmi_subversion=0", "response_to_init rc=-1 pmi_version=2 pmi_subversion=0"},
        {"init pmi_version=1 pmi_subversion=1", "response_to_init rc=0 pmi_version=1 pmi_subversion=1"},
        {"get_maxes", "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024"},
        {"get_my_kvsname", "my_kvsname rc=0 kvsname=yasmin-j@1"},
        {"get_universe_size", "universe_size rc=0 size=16"},
        {"get kvsname=yasmin-j@1 key=PMI_process_mapping", "get_result rc=0 value=(vector,(0,1,2),(1,1,1))"},
        {"get kvsname=yasmin-j@1 key=none", "get_result rc=4 msg=key_not_found"},
        {"put kvsname=other key=k value=v", "put_result rc=-1"},
        {"put kvsname=yasmin-j@1 key=k value=" + std::string(1025, 'v'), "put_result rc=-1"},
        {"publish_name service=s port=p 1", "publish_result rc=0 info=ok msg=success"},
        {"publish_name service=s port=q", "publish_result rc=-1 info=failed msg=failed"},
        {"lookup_name service=s", "lookup_result rc=0 info=ok msg=success port=p 1"},
        {"unpublish_name service=s", "unpublish_result rc=0 info=ok msg=success"},
        {"lookup_name service=s", "lookup_result rc=-1 info=failed msg=failed"},
        {"finalize", "finalize_ack rc=0"}};
    for (const auto& [asked, answer] : dialogue) {
        EXPECT_EQ(job.say(2, "cmd=" + asked + "\n"), "cmd=" + answer + "\n");
    }
    job.exit(2);
    EXPECT_THAT(job.endings, IsEmpty());
}

TEST(Pmi1, SpawnsOnceEveryProgramIsKnown) {
    Job job({0});
    const auto command = [](int part) {
        return fmt::format(
            "mcmd=spawn\nnprocs={0}\nexecname=app{0}\ntotspawns=2\nspawnssofar={0}\narg1=a b=c\nargcnt=1\n"
            "preput_num=0\ninfo_num=1\ninfo_key_0=wdir\ninfo_val_0=/w\nendcmd\n",
            part);
    };
    EXPECT_EQ(job.say(0, command(1)), "");
    EXPECT_EQ(job.say(0, command(2)), "cmd=spawn_result rc=0\n");
    ASSERT_EQ(job.spawned.size(), 2);
    EXPECT_THAT(job.spawned[1].argv, ElementsAre("app2", "a b=c"));
    EXPECT_EQ(job.spawned[1].count, 2);
    EXPECT_EQ(job.spawned[1].directory, "/w");
}

TEST(Pmi2, SpawnsAndEchoesThreadIds) {
    Job job({0});
    job.init(2);
    EXPECT_EQ(job.say2(0, "cmd=spawn;thrid=7;ncmds=1;preputcount=0;subcmd=app;maxprocs=3;argc=1;argv0=x;;y;"),
              "cmd=spawn-response;thrid=7;jobid=yasmin-j@2;rc=0;");
    EXPECT_THAT(job.spawned.at(0).argv, ElementsAre("app", "x;y"));
    EXPECT_EQ(job.spawned[0].count, 3);
}

TEST(Pmi2, SpawnsThatFailAreAnsweredInTurnAndTheJobGoesOn) {
    Job job({0, 0, 0});
    job.init(2);
    job.answers_spawn_checks = false;
    const auto spawn = [&](int rank, int count) {
        return job.say2(rank, fmt::format("cmd=spawn;subcmd=app;maxprocs={};", count));
    };
    for (const int rank : {0, 1, 2}) EXPECT_EQ(spawn(rank, rank == 1 ? 0 : 1), "");
    job.report_spawn_check("no such program");
    EXPECT_THAT(job.heard(0), HasSubstr("errmsg=node: no such program;rc=-1;"));
    EXPECT_THAT(job.heard(1), HasSubstr("errmsg=cannot start 0 ranks;rc=-1;"));
    EXPECT_EQ(job.heard(2), "");
    job.report_spawn_check("");
    EXPECT_THAT(job.heard(2), HasSubstr("jobid=yasmin-j@2;rc=0;"));
    EXPECT_THAT(job.told, ElementsAre("0 could not spawn: node: no such program",
                                      "1 could not spawn: cannot start 0 ranks"));
    EXPECT_THAT(job.endings, IsEmpty());
}

TEST(Pmi2, WaitsForAHostAttributeOnlyWhileSomeoneCanSetIt) {
    Job job({0, 0, 1}, true);
    job.init(2);
    EXPECT_EQ(job.say2(0, "cmd=info-getnodeattr;key=a;wait=TRUE;"), "");
    job.say2(2, "cmd=info-putnodeattr;key=a;value=far;");
    EXPECT_EQ(job.heard(0), "");
    job.say2(1, "cmd=info-putnodeattr;key=a;value=near;");
    EXPECT_THAT(job.heard(0), HasSubstr("found=TRUE;value=near;"));

    EXPECT_EQ(job.say2(0, "cmd=info-getnodeattr;key=b;wait=TRUE;"), "");
    job.exit(1);
    EXPECT_THAT(job.heard(0), HasSubstr("found=FALSE;"));
}

TEST(Fence, CompletesForNobodyEarlyAndSharesEveryPut) {
    std::mt19937 random(2);
    std::vector<int> hosts(12), order(12);
    for (int& host : hosts) host = random() % 7;
    std::iota(order.begin(), order.end(), 0);
    Job job(hosts);
    job.init(2);
    for (int round = 0; round < 5; ++round) {
        std::shuffle(order.begin(), order.end(), random);
        for (const int rank : order) {
            job.say2(rank, fmt::format("cmd=kvs-put;key=k{};value={};", rank, round));
            EXPECT_EQ(job.heard(order.front()), "");
            EXPECT_EQ(job.say2(rank, "cmd=kvs-fence;").empty(), rank != order.back());
        }
        for (const int rank : order) {
            EXPECT_EQ(job.heard(rank).empty(), rank == order.back());
            EXPECT_THAT(job.say2(rank, fmt::format("cmd=kvs-get;key=k{};", (rank + 5) % 12)),
                        HasSubstr(fmt::format("value={};", round)));
        }
    }
}

TEST(Fence, CostsTheRootAMessageForEachHostAndOneBroadcast) {
    std::vector<int> hosts(10'000);
    std::iota(hosts.begin(), hosts.end(), 0);
    Job job(hosts);
    job.say(0, "cmd=put kvsname=yasmin-j@1 key=k value=v\n");
    for (const int rank : hosts) job.say(rank, "cmd=barrier_in\n");
    EXPECT_EQ(job.heard(0), "cmd=barrier_out rc=0\n");
    EXPECT_EQ(job.say(9'999, "cmd=get kvsname=yasmin-j@1 key=k\n"), "cmd=get_result rc=0 value=v\n");
    EXPECT_EQ(job.root_messages, 10'001);
    EXPECT_LT(job.root_bytes, 16 * 10'000);
}

TEST(EarlyExit, ARankThatNeverComesToAFenceIsBlamed) {
    for (const std::vector<int>& hosts : {std::vector{0, 0}, {0, 1}, {0, 1, 1}, {0, 0, 1}}) {
        for (const bool exits_first : {true, false}) {
            Job job(hosts, true);
            if (exits_first) job.exit(1);
            EXPECT_THAT(job.endings, IsEmpty());
            job.say(0, "cmd=barrier_in\n");
            if (!exits_first) job.exit(1);
            EXPECT_THAT(job.endings, ElementsAre("1 1 exited while other ranks wait for it"));
        }
    }
}

TEST(EarlyExit, NotFinalizingCountsOnlyWhileOthersRunAndDependOnIt) {
    Job job({0, 1}), lenient({0, 1}, true), alone({0});
    for (Job* each : {&job, &lenient, &alone}) {
        each->init(1);
        each->exit(0);
    }
    EXPECT_THAT(job.endings, ElementsAre("0 1 exited without finalizing, while others run"));
    EXPECT_THAT(lenient.endings, IsEmpty());
    EXPECT_THAT(alone.endings, IsEmpty());
}

TEST(EarlyExit, AnAbortCountsAfterARankWasBlamed) {
    Job job({0, 1});
    job.init(1);
    job.exit(0);
    job.say(1, "cmd=abort exitcode=7\n");
    EXPECT_THAT(job.endings,
                ElementsAre("0 1 exited without finalizing, while others run", "1 7 aborted with status 7"));
}

TEST(EarlyExit, AbortsAndRubbishEndTheJobOnce) {
    const std::string pmi2 = "cmd=init pmi_version=2\n";
    const std::pair<std::string, std::string> cases[] = {
        {"cmd=abort exitcode=7\ncmd=abort exitcode=8\n", "0 7 aborted with status 7"},
        {"cmd=abort exitcode=256\n", "0 1 aborted with status 1"},
        {"cmd=abort exitcode=-1 error_msg=no way\n", "0 255 aborted with status 255: no way"},
        {pmi2 + "20    cmd=abort;msg=a\nb c;", "0 1 aborted with status 1: a b c"},
        {"hello\n", "0 1 broke the PMI protocol: a command must begin with \"cmd=\""},
        {"cmd=get key=k\n", "0 1 broke the PMI protocol: \"get\" lacks the field \"kvsname\""},
        {"cmd=barrier_in\ncmd=barrier_in\n", "0 1 broke the PMI protocol: it entered a fence twice"},
        {pmi2 + "-5    cmd=x;", "0 1 broke the PMI protocol: a command does not begin with its length"},
        {pmi2 + "5     cmd=x", "0 1 broke the PMI protocol: a field does not end in \";\""},
        {std::string(kLongestCommand + 1, 'x'),
         "0 1 broke the PMI protocol: a command is longer than 1048576 bytes"}};
    for (const auto& [input, ending] : cases) {
        Job job({0, 0});
        job.say(0, input);
        EXPECT_THAT(job.endings, ElementsAre(ending));
    }
}

/// One rank runs on "a", of the hosts a:2, b:1 and c:2, each of which takes at most 3.
mpi::SpawnPlanner planner() {
    Plan plan{{.size = 1, .programs = {{{"parent"}, {"X=1"}, "work", 0, 1}}}};
    plan.hosts = {{{"a", 2, true, 3}, 0, {0}}};
    plan.idle_hosts = {{"b", 1, true, 3}, {"c", 2, true, 3}};
    return mpi::SpawnPlanner(plan);
}

std::string hosts_in(const Plan& plan) {
    std::string names;
    for (const int host : plan.host_of_each_rank()) names += plan.hosts[host].host.name;
    return names;
}

TEST(Spawn, TakesFreeSlotsThenTheLeastCrowdedUpToTheLimit) {
    mpi::SpawnPlanner spawner = planner();
    EXPECT_EQ(hosts_in(spawner.plan({}, {{{"x"}, 2}})), "ab");
    spawner.rank_exited({1, 1});
    EXPECT_EQ(hosts_in(spawner.plan({}, {{{"x"}, 1}, {{"y"}, 5}})), "bccabc");
    EXPECT_THROW(spawner.plan({}, {{{"x"}, 2}}), Error);
}

TEST(Spawn, OneThatFailsKeepsNoSlot) {
    mpi::SpawnPlanner spawner = planner();
    EXPECT_THROW(spawner.plan({}, {{{"x"}, 9}}), Error);
    spawner.plan({}, {{{"x"}, 8}});
    spawner.withdraw();
    EXPECT_EQ(hosts_in(spawner.plan({}, {{{"x"}, 2}})), "ab");
}

TEST(Spawn, ChildrenInheritFromTheirParent) {
    const Plan plan = planner().plan({}, {{{"x"}, 1, "sub", "c", {"Y=2"}}, {{"y"}, 1, "/abs", "localhost"}});
    EXPECT_EQ(hosts_in(plan), "ca");
    EXPECT_EQ(plan.job.programs[0].directory, "work/sub");
    EXPECT_THAT(plan.job.programs[0].variables, ElementsAre("X=1", "Y=2"));
    EXPECT_EQ(plan.job.programs[1].directory, "/abs");
    EXPECT_EQ(plan.job.programs[1].first_rank, 1);
}

} // namespace
} // namespace yasmin
