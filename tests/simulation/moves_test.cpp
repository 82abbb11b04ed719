// What it costs to move a coherent page, and the races of forwarding.
#include <gmock/gmock.h>

#include "tests/simulation/hosts.hpp"

namespace yasmin::runtime::simulation {
namespace {

using enum Access;
using testing::ElementsAre;

/// Four hosts, of which the first is home to all pages.
struct Moves : testing::Test, Hosts {
    Moves() : Hosts(4) {
        cluster.on_send = [this](Node from, Node to, const Message& message) {
            sent.push_back(fmt::format("{}>{}{}", cluster.topology.host_of(from),
                                       cluster.topology.host_of(to), message.size > 0 ? " data" : ""));
        };
    }

    void store(Host host, int value) {
        std::byte& own = byte(host, page, write);
        own = *cluster.truth(plan.id) = static_cast<std::byte>(value);
    }
    /// The messages that an access takes.
    std::vector<std::string> cost(Host host, Access need) {
        sent.clear();
        EXPECT_EQ(byte(host, page, need), *cluster.truth(plan.id));
        return sent;
    }
    void evict_all(Host number) {
        SimulatedHost& host = cluster.hosts[number];
        host.serve([&] { host.engine.set_cache_pages(0); });
        pass(100ms);
        host.serve([&] { host.engine.set_cache_pages(1024); });
    }
    bool has(Host host) const { return cluster.hosts[host].segments.at(plan.id).is_present(0); }

    const SegmentPlan& plan = cluster.add_segment(SCI_COHERENT, 1, 1);
    const Place page = page_of(plan, 0);
    std::vector<std::string> sent;
};

TEST_F(Moves, AnUntouchedPageNeedsNoContents) {
    EXPECT_THAT(cost(1, read), ElementsAre("1>0", "0>1"));
    EXPECT_THAT(cost(2, write), ElementsAre("2>0", "0>1", "1>0", "0>2"));
}

TEST_F(Moves, AThirdHostAnswersDirectly) {
    store(1, 7);
    EXPECT_THAT(cost(2, write), ElementsAre("2>0", "0>1", "1>2 data"));
    EXPECT_THAT(cost(3, read), ElementsAre("3>0", "0>2", "2>3 data"));
    EXPECT_THAT(cost(3, write), ElementsAre("3>0", "0>2", "2>3"));
    EXPECT_THAT(cost(0, read), ElementsAre("0>3", "3>0 data"));
}

TEST_F(Moves, AWriterAndItsReaderNeedNoHome) {
    store(1, 1);
    cost(2, read);
    cluster.stall(0, cluster.now() + 1h);
    for (int round = 2; round < 5; ++round) {
        EXPECT_THAT(cost(1, write), ElementsAre("1>2", "2>1"));
        store(1, round);
        EXPECT_THAT(cost(2, read), ElementsAre("2>1", "1>2 data"));
    }
}

TEST_F(Moves, AFormerOwnerPassesAReadOnToTheHome) {
    store(1, 1);
    cost(2, read);
    store(1, 2);
    store(3, 3);
    EXPECT_THAT(cost(2, read), ElementsAre("2>1", "1>0", "0>3", "3>2 data"));
}

TEST_F(Moves, RequestsWaitAtAnOwnerWhosePageHasYetToCome) {
    store(1, 7);
    cluster.stall(1, cluster.now() + 1min);
    ASSERT_FALSE(reaches(2, page, write) || reaches(3, page, read) || reaches(0, page, write));
    pass(1min);
    for (const Host host : {0, 2, 3}) EXPECT_TRUE(thread(host).has_finished());
    EXPECT_TRUE(has(0) && !has(1) && !has(2) && !has(3));
    EXPECT_THAT(cost(0, write), ElementsAre());
}

TEST_F(Moves, AnEvictionLeavesTheHomeItsCopy) {
    store(1, 7);
    cost(0, read);
    cost(2, read);
    sent.clear();
    evict_all(1);
    EXPECT_THAT(sent, ElementsAre("1>2", "2>1", "1>0 data"));
    EXPECT_THAT(cost(0, write), ElementsAre());
}

TEST_F(Moves, AWritebackThatCrossesARequestStillReachesTheRequester) {
    for (const Access need : {read, write}) {
        store(1, 7);
        cluster.stall(1, cluster.now() + 1min);
        ASSERT_FALSE(reaches(2, page, need));
        evict_all(1);
        ASSERT_FALSE(has(1));
        pass(1min);
        ASSERT_TRUE(thread(2).has_finished());
        EXPECT_THAT(cost(2, need), ElementsAre());
    }
}

TEST(BackPressure, ForwardedAnswersToAStalledHostDoNotPileUp) {
    constexpr std::uint64_t kRun = 64, kPages = 64 * kRun;
    Hosts hosts(4, Defect::none, 2 * kPages);
    Cluster& cluster = hosts.cluster;
    const SegmentPlan& plan = cluster.add_segment(SCI_COHERENT, kPages, kPages);
    for (std::uint64_t page = 0; page < kPages; ++page) {
        hosts.byte(2, page_of(plan, page), write) = std::byte{1};
        cluster.truth(plan.id)[page * page_size()] = std::byte{1};
    }
    const Node owner = cluster.topology.server_of(2), stalled = cluster.topology.server_of(1);
    cluster.stall(1, cluster.now() + 1min);
    for (std::uint64_t page = 0; page < kPages; page += kRun) {
        cluster.send(
            stalled, cluster.topology.server_of(0),
            message_of(msg::PageRequest{.pages = {plan.id, page, kRun}, .access = read, .requester = 1}), {});
    }
    EXPECT_TRUE(hosts.reaches(3, page_of(plan, kPages - 1), read));
    EXPECT_GT(cluster.backlog(owner, stalled), BackPressure::kMostBacklog);
    EXPECT_LE(cluster.backlog(owner, stalled), BackPressure::kMostBacklog + 2 * kMaxPayload);
    hosts.pass(2min);
    EXPECT_TRUE(cluster.hosts[1].segments.at(plan.id).is_present(kPages - 1));
}

} // namespace
} // namespace yasmin::runtime::simulation
