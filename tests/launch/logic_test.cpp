// The launcher's other logic that does no I/O: the wire format, lines, and the job's status.

#include <gtest/gtest.h>

#include <csignal>
#include <random>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "hostfiles/host_pattern.hpp"
#include "launcher/output/folding.hpp"
#include "launcher/output/line_arbiter.hpp"
#include "launcher/status/job_status.hpp"

namespace yasmin {
namespace {

using namespace std::chrono_literals;
using job::Cause;
using output::LineArbiter;

TEST(Folding, HostsAreFoldedAsPeopleWriteThem) {
    using output::fold_hosts;
    EXPECT_EQ(fold_hosts({"node3", "node1"}), "node[1,3]");
    EXPECT_EQ(fold_hosts({"n9", "n10", "n11", "n2", "head", "gpu7"}), "gpu7,head,n[2,9-11]");
    EXPECT_EQ(fold_hosts({"n08", "n09", "n10", "n8"}), "n[8,08-10]");
    EXPECT_EQ(fold_hosts({"n1-eth1", "n2-eth1"}), "n[1-2]-eth1");
    EXPECT_EQ(fold_hosts({"r1n1", "r1n2", "r2n1"}), "r1n[1-2],r2n1");
    EXPECT_EQ(fold_hosts({"10.0.0.1", "10.0.0.2", "::1", "::2"}), "10.0.0.[1-2],::1,::2");
}

TEST(Folding, AListOfHostsReadsTheSameNamesBack) {
    std::mt19937 random(1);
    const std::array parts{"a", "-b", "0", "1", "2", "9", "10", "09", "99999999999"};
    for (int round = 0; round < 200; ++round) {
        std::set<std::string> names;
        while (names.size() < 40) {
            std::string name = "n";
            for (unsigned left = random() % 4; left > 0; --left) name += parts[random() % parts.size()];
            names.insert(name);
        }
        const std::string folded = output::fold_hosts(names);
        std::multiset<std::string> read;
        for (const std::string_view entry : split_entries(folded))
            HostPattern(entry).expand([&](const std::string& name) { read.insert(name); });
        ASSERT_TRUE(std::ranges::equal(read, names)) << folded;
    }
}

TEST(Wire, ValuesComeBackAndEveryShortenedMessageIsRefused) {
    using Value = std::pair<std::map<std::string, std::optional<double>>,
                            std::vector<std::variant<std::int64_t, std::uint64_t>>>;
    const Value value{{{"", std::nullopt}, {std::string("a\0b", 3), -0.5}},
                      {INT64_MIN, -1L, 0L, INT64_MAX, UINT64_MAX}};
    const std::string bytes = wire::encode(value);
    EXPECT_EQ(wire::decode<Value>(bytes), value);
    for (std::size_t size = 0; size < bytes.size(); ++size)
        EXPECT_THROW(wire::decode<Value>(bytes.substr(0, size)), Error);
    EXPECT_THROW(wire::decode<Value>(bytes + "x"), Error);
    EXPECT_THROW(wire::decode<std::vector<int>>(wire::encode(1L << 40)), Error);
    EXPECT_THROW(protocol::decode_up(wire::encode(99)), Error);
}

struct Step {
    int ms, writer; ///< Writer -1 only lets time pass.
    std::string bytes;
    bool last = false;
};

std::string arbitrate(const std::vector<Step>& steps, bool labels = true) {
    LineArbiter arbiter;
    std::string out;
    for (const Step& step : steps) {
        const std::string label = labels ? std::to_string(step.writer) + ":" : "";
        const LineArbiter::Time now(step.ms);
        if (step.writer >= 0)
            arbiter.add({step.writer, label, step.bytes, step.last, step.writer == 9}, now, out);
        arbiter.tick(now, out);
    }
    return out;
}

TEST(Lines, WhoWaitsForAnUnfinishedLineAndForHowLong) {
    const std::pair<std::vector<Step>, std::string> cases[] = {
        {{{0, 0, "a\n\nb\n"}}, "0:a\n0:\n0:b\n"},
        {{{0, 0, "ask"}}, "0:ask"},
        {{{0, 0, "A"}, {0, 1, "B"}, {60000, 1, "b\n"}, {60100, 0, "a\n"}}, "0:Aa\n1:Bb\n"},
        {{{0, 0, "ask"}, {10, 1, "line\n"}, {2000, -1, ""}}, "0:ask"},
        {{{0, 0, "ask"}, {10, 1, "line\n"}, {2010, -1, ""}, {3000, 0, "rest\n"}}, "0:ask\n1:line\n0:rest\n"},
        {{{0, 0, "ask"}, {10, 1, "line\n"}, {2010, -1, ""}, {3000, 0, "\n"}}, "0:ask\n1:line\n"},
        {{{0, 0, "\r10%"}, {10, 1, "line\n"}, {20, 0, "\r20%"}}, "0:\r10%\n1:line\n0:\r20%"},
        {{{0, 0, "working"}, {10, 9, "name?"}, {4010, -1, ""}}, "0:working\n9:name?"},
        {{{0, 0, "A"}, {0, 1, "B", true}, {0, 0, "", true}}, "0:A\n1:B\n"},
    };
    for (const auto& [steps, expected] : cases) EXPECT_EQ(arbitrate(steps), expected);
}

TEST(Lines, AMissingLastNewlineIsAddedOnlyIfSomethingFollows) {
    EXPECT_EQ(arbitrate({{0, 0, "a\nb", true}}, false), "a\nb");
    EXPECT_EQ(arbitrate({{0, 0, "a", true}, {0, 1, "b", true}}, false), "a\nb");
}

TEST(Lines, WhatWaitsIsBounded) {
    std::vector<Step> steps{{0, 0, "ask"}};
    steps.resize(14, {0, 1, std::string(1 << 20, 'x') + "\n"});
    EXPECT_GT(arbitrate(steps).size(), LineArbiter::kMaxWaiting);
}

TEST(Lines, NoLineMixesWritersAndNoByteIsLostHoweverTheyInterleave) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        std::mt19937 random(seed);
        const bool slow = seed % 2; // only then may lines be cut
        LineArbiter arbiter;
        LineArbiter::Time now{0};
        std::string out, written[4], shown[4];
        for (int step = 0; step < 200; ++step) {
            const int writer = static_cast<int>(random() % 4);
            std::string bytes(random() % 6 + 1, static_cast<char>('a' + writer));
            for (char& byte : bytes) byte = random() % 5 ? byte : '\n';
            if (step >= 196) bytes.clear();
            written[writer] += bytes;
            now += LineArbiter::Time(slow ? random() % 1500 : 1);
            arbiter.add({writer, std::string(1, static_cast<char>('A' + writer)), bytes}, now, out);
        }
        arbiter.flush(out);
        for (const std::string_view line : split(out, "\n")) {
            const int writer = line[0] - 'A';
            ASSERT_TRUE(writer >= 0 && writer < 4) << seed;
            ASSERT_EQ(line.find_first_not_of(static_cast<char>('a' + writer), 1), line.npos) << seed;
            shown[writer].append(line.substr(1)).append("\n");
        }
        for (int writer = 0; writer < 4; ++writer) {
            if (!written[writer].ends_with('\n')) written[writer] += '\n';
            for (std::string* text : {&written[writer], &shown[writer]})
                std::erase(*text, slow ? '\n' : '\0');
            EXPECT_EQ(shown[writer], written[writer]) << seed;
        }
    }
}

/// Ranks 0 to 19, the even ones on host a and the odd ones on b.
struct Judged : job::JobStatus {
    explicit Judged(bool keep_going = false)
        : JobStatus(keep_going, {[this](const std::string& message) { said.push_back(message); },
                                 [this](int signal) { ends.push_back(signal); }}) {
        add_host("a");
        add_host("b");
        for (int rank = 0; rank < 20; ++rank) add_rank({0, rank}, rank % 2);
    }
    void all_exit(int wait_status) {
        for (int rank = 0; rank < 20; ++rank) rank_exited({.global_rank = rank, .wait_status = wait_status});
    }

    std::vector<std::string> said;
    std::vector<int> ends;
};

TEST(JobStatus, OnlyTheFirstCauseCounts) {
    Judged job;
    job.rank_exited({.global_rank = 5, .wait_status = SIGSEGV});
    job.hosts_lost({0, {0}, "gone"});
    job.timed_out(1s);
    job.end(Cause::kSignal, 130, "got SIGINT", SIGINT);
    job.all_exit(SIGTERM);
    EXPECT_EQ(job.status(), 139);
    EXPECT_EQ(job.said, std::vector<std::string>{"rank 5 on b was killed by SIGSEGV; ending the job"});
    EXPECT_EQ(job.ends, std::vector{SIGTERM});
    EXPECT_FALSE(job.ranks()[5].ended_by_yrun);
    EXPECT_TRUE(job.ranks()[7].ended_by_yrun);
}

TEST(JobStatus, AKillForMemoryIsNamedOnceThoughAnotherFailureCameFirst) {
    Judged job;
    job.rank_exited({.global_rank = 0, .wait_status = 1 << 8});
    for (const int rank : {5, 6})
        job.rank_exited({.global_rank = rank, .wait_status = SIGKILL, .oom_kill = "was killed for memory"});
    EXPECT_EQ(job.status(), 1);
    EXPECT_EQ(job.said.size(), 2);
    EXPECT_EQ(job.said.back(), "rank 5 on b was killed for memory");
}

TEST(JobStatus, SuccessIsSilentUntilOutputTurnsOutLost) {
    Judged job;
    job.all_exit(0);
    EXPECT_EQ(job.status(), 0);
    EXPECT_TRUE(job.said.empty());
    job.hosts_lost({1, {1}, "gone"});
    EXPECT_EQ(job.status(), 125);
    EXPECT_EQ(job.said, std::vector<std::string>{"lost b: gone"});
    EXPECT_EQ(job.ends, std::vector{0});
}

TEST(JobStatus, ACrashEndsTheJobThoughRanksMayBeSaving) {
    for (const int wait_status : {SIGSEGV, SIGKILL, (128 + SIGABRT) << 8}) {
        Judged job;
        job.begin_saving(SIGUSR1);
        job.rank_exited({.global_rank = 1, .wait_status = wait_status});
        EXPECT_EQ(job.ends, std::vector{SIGTERM});
        job.all_exit(SIGTERM);
        EXPECT_FALSE(job.has_saved());
    }
}

TEST(JobStatus, ACrashThatMayBeDueToTheSignalLeavesTheOthersTimeToSave) {
    for (const int signal : {SIGUSR1, SIGTERM, SIGABRT}) {
        Judged job;
        job.begin_saving(signal);
        if (signal == SIGUSR1) job.rank_exited({.global_rank = 0, .wait_status = 3 << 8});
        job.rank_exited({.global_rank = 1, .wait_status = SIGABRT});
        EXPECT_TRUE(job.ends.empty());
        job.all_exit(0);
        EXPECT_EQ(job.status(), 134);
        EXPECT_TRUE(job.has_saved());
    }
}

TEST(JobStatus, TheTimeToSaveEndsOnlyAJobThatARankHasLeftEarly) {
    for (const bool finalized : {true, false}) {
        Judged job;
        job.begin_saving(SIGUSR1);
        job.rank_exited({.global_rank = 0, .wait_status = 3 << 8, .finalized = finalized});
        EXPECT_EQ(job.said.at(0).ends_with("the others have up to 10 minutes to finish"), !finalized);
        job.end_saving();
        EXPECT_EQ(job.ending(), !finalized);
        EXPECT_EQ(job.status(), 3);
    }
}

TEST(JobStatus, KeepGoingNamesTenFailuresAndCountsTheRest) {
    Judged job(true);
    job.rank_exited({.global_rank = 3, .wait_status = 7 << 8});
    EXPECT_TRUE(job.ends.empty());
    job.all_exit(1 << 8);
    EXPECT_EQ(job.status(), 7);
    ASSERT_EQ(job.said.size(), 11);
    EXPECT_EQ(job.said.back(), "10 more failed");
    EXPECT_EQ(job.ends, std::vector{0});
}

} // namespace
} // namespace yasmin
