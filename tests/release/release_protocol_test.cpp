#include <gmock/gmock.h>

#include "tests/release/random_program.hpp"

namespace yasmin::runtime::simulation {
namespace {

using enum ReleaseVerb;

/// Why that seed's program went wrong, or nothing.
std::string violation(unsigned seed, Defect defect) {
    try {
        RandomProgram(seed, defect).run(3000);
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

TEST(ReleaseSimulation, EveryReadSeesTheLastWriteThatHappenedBefore) {
    const char* asked = std::getenv("SEEDS");
    const unsigned seeds = asked ? std::stoul(asked) : 500;
    long reads = 0;
    std::map<ReleaseVerb, int> sent;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        RandomProgram program(seed, Defect::none);
        ASSERT_NO_THROW(program.run(3000)) << "seed " << seed;
        reads += program.checked_reads;
        for (const ReleaseVerb verb : {claim, serve, hand_over, offer, diffs})
            sent[verb] += program.cluster.sent(verb);
    }
    EXPECT_GT(reads, 200L * seeds);
    for (const auto& entry : sent) EXPECT_GT(entry.second, seeds / 4) << "verb " << int(entry.first);
}

TEST(ReleaseSimulation, CatchesABrokenProtocol) {
    for (const Defect defect : {Defect::loses_notices, Defect::forges_receipts,
                                Defect::forgets_write_protection, Defect::ignores_turns}) {
        std::string found;
        for (unsigned seed = 0; seed < 500 && found.empty(); ++seed) found = violation(seed, defect);
        EXPECT_THAT(found, testing::HasSubstr(" read ")) << "defect " << int(defect);
    }
}

/// Three hosts, which are home to four pages each of two segments.
struct ReleaseCosts : testing::Test {
    Cluster cluster{{.hosts = 3, .segments = 2, .pages = 12}};

    std::byte& reach(std::uint32_t host, std::uint64_t page, Access need, std::size_t segment = 0) {
        Memory& memory = cluster.hosts[host].segments[segment];
        while (!memory.reach(page, need)) cluster.deliver_all();
        return memory.bytes[page * kPageSize];
    }
    void synchronise(std::uint32_t from, std::uint32_t to) {
        cluster.hosts[from].releases.release();
        cluster.pass_token(from, to, [] {});
        cluster.deliver_all();
    }
    ReleaseProtocol& protocol(std::uint32_t host) { return cluster.hosts[host].segments[0].protocol; }
};

TEST_F(ReleaseCosts, AReleaseSendsOneMessageToEachHome) {
    for (std::uint64_t page = 4; page < 12; ++page) {
        for (const std::size_t segment : {0, 1}) {
            reach(0, page, Access::read, segment);
            reach(0, page, Access::write, segment) = std::byte{1};
        }
    }
    synchronise(0, 1);
    EXPECT_EQ(cluster.sent(diffs), 2);
}

TEST_F(ReleaseCosts, AnAcquireKeepsTheCopiesThatDidNotChange) {
    for (std::uint64_t page = 0; page < 4; ++page) reach(1, page, Access::read);
    reach(0, 2, Access::write) = std::byte{7};
    EXPECT_EQ(protocol(1).cached(), 4U);
    synchronise(0, 1);
    EXPECT_EQ(protocol(1).cached(), 3U);
    EXPECT_EQ(reach(1, 2, Access::read), std::byte{7});
}

TEST_F(ReleaseCosts, APageThatNobodySharesNeedsNoNotice) {
    reach(0, 0, Access::write) = std::byte{1};
    reach(0, 4, Access::write) = std::byte{1};
    synchronise(0, 1);
    EXPECT_TRUE(protocol(0).is_home_of(4));
    EXPECT_EQ(cluster.hosts[0].news, 0U);
    EXPECT_EQ(cluster.sent(notices) + cluster.sent(diffs), 0);
}

TEST_F(ReleaseCosts, TheHomeFollowsAPagesOnlyWriter) {
    reach(0, 0, Access::write) = std::byte{1};
    for (const std::uint32_t writer : {1, 2, 0}) {
        const int before = cluster.sent(diffs);
        for (int round = 0; round < 20; ++round) {
            reach(writer, 0, Access::write) = std::byte(round + 2);
            synchronise(writer, (writer + 1) % 3);
            EXPECT_EQ(reach((writer + 1) % 3, 0, Access::read), std::byte(round + 2));
        }
        EXPECT_TRUE(protocol(writer).is_home_of(0));
        EXPECT_LE(cluster.sent(diffs) - before, 4);
    }
}

TEST_F(ReleaseCosts, AnAcquireMergesIntoAPageThatIsBeingWritten) {
    reach(1, 0, Access::read);
    std::byte* const page = &reach(1, 0, Access::write);
    page[1] = std::byte{5};
    reach(0, 0, Access::write) = std::byte{6};
    synchronise(0, 1);
    EXPECT_EQ(cluster.hosts[1].segments[0].rights[0], Access::write);
    EXPECT_THAT(std::vector(page, page + 2), testing::ElementsAre(std::byte{6}, std::byte{5}));
}

TEST(Diffs, HoldExactlyTheBytesThatChanged) {
    std::mt19937 random(1);
    for (const std::size_t size : {64, 4096, 65536}) {
        for (const unsigned one_in : {1, 2, 9, 700}) {
            std::vector<std::byte> twin(size), page(size), home(size, std::byte{9}), expected = home;
            for (std::size_t i = 0; i < size; ++i) {
                page[i] = twin[i] = std::byte(random());
                if (random() % one_in == 0) expected[i] = page[i] ^= std::byte(1 + random() % 255);
            }
            std::vector<std::byte> diff(longest_diff(size));
            EXPECT_EQ(make_diff(twin, twin.data(), diff.data()), 0U);
            diff.resize(make_diff(page, twin.data(), diff.data()));
            apply_diff(diff, home);
            EXPECT_TRUE(home == expected) << size << " bytes, one in " << one_in;
            if (diff.empty()) continue;
            EXPECT_THROW(apply_diff(Bytes(diff).first(diff.size() - 1), home), Error);
            if (one_in > 1) continue;
            EXPECT_THROW(apply_diff(diff, std::span(home).first(size - kDiffLine)), Error);
        }
    }
}

TEST(NoticeLog, StaysBoundedAndStillCoversEveryWrite) {
    std::mt19937 random(2);
    NoticeLog log(2, 64);
    std::vector<Notice> written;
    for (int i = 0; i < 3000; ++i) {
        Notice notice{.segment = 1 + random() % (i < 2000 ? 3 : 40),
                      .run = {random() % 1000000, 1 + random() % 3}};
        log.add(1, notice.segment, notice.run);
        notice.number = log.clock()[1];
        written.push_back(notice);
        ASSERT_LE(log.size(), 32U);

        const Notice& missed = written[random() % written.size()];
        const Notices news = log.since({0, missed.number - 1});
        ASSERT_TRUE(std::any_of(news.begin(), news.end(), [&](const Notice& cover) {
            return cover.segment == Notice::kEverything ||
                   (cover.segment == missed.segment && cover.run.first <= missed.run.first &&
                    cover.run.end() >= missed.run.end());
        }));
    }
}

} // namespace
} // namespace yasmin::runtime::simulation
