// Single situations on real engines: what must not wait for what, and what things cost.
#include <gmock/gmock.h>

#include "tests/simulation/hosts.hpp"

namespace yasmin::runtime::simulation {
namespace {

using enum Access;

TEST(Locks, AWriterThatHasTimedOutKeepsNoReaderOut) {
    for (const Defect defect : {Defect::none, Defect::loses_withdrawals}) {
        Hosts hosts(4, defect);
        const Place lock = page_of(hosts.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
        ASSERT_TRUE(hosts.locks(1, lock, read));
        ASSERT_FALSE(hosts.locks(2, lock, write, 50ms));
        EXPECT_EQ(hosts.locks(3, lock, read), defect == Defect::none) << "on a third host";
        EXPECT_EQ(hosts.locks(1, lock, read), defect == Defect::none) << "beside the holder";
    }
}

TEST(Locks, AWriterThatHasTimedOutOnAStalledReaderKeepsNoReaderOut) {
    for (const bool trying : {false, true}) { // a timed call tries first
        Hosts hosts(4);
        const Place lock = page_of(hosts.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
        ASSERT_TRUE(hosts.locks(1, lock, read));
        hosts.unlock(1, lock);
        hosts.cluster.stall(1, hosts.cluster.now() + 1min);
        ASSERT_FALSE(hosts.locks(2, lock, write, 50ms, trying));
        EXPECT_TRUE(hosts.locks(0, lock, read) && hosts.locks(3, lock, read));
    }
}

TEST(Locks, ThreadsThatComeWhileTheTokenIsRevokedGoInTheirOrder) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        Cluster cluster({.seed = seed, .ranks_per_host = {1, 1}});
        const Place lock = page_of(cluster.add_segment(SCI_COHERENT, 1, 1), 0);
        std::vector<int> order;
        for (int number = 0; number < 10; ++number) {
            cluster.add_thread(number == 1).start([&, number](Thread& own) -> Task {
                co_await own.lock(lock, number % 2 || number == 0 ? write : read);
                order.push_back(number);
                co_await own.sleep(1s);
                own.unlock(lock);
            });
            cluster.run(cluster.now() + 20ms);
        }
        cluster.run();
        EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)) << "seed " << seed;
    }
}

TEST(Locks, TheirStateShrinksAfterManyWereHeldAtOnce) {
    constexpr std::size_t kPages = 1024, kCache = 256;
    Hosts hosts(2, Defect::none, kCache);
    const SegmentPlan& plan = hosts.cluster.add_segment(SCI_COHERENT, kPages, kPages);
    for (std::uint64_t page = 0; page < kPages; ++page)
        ASSERT_TRUE(hosts.locks(1, page_of(plan, page), write));
    for (std::uint64_t page = 0; page < kPages; ++page) hosts.unlock(1, page_of(plan, page));
    for (const Host host : {1, 0}) {
        hosts.tick(host, 3);
        EXPECT_LE(hosts.cluster.hosts[host].segments.at(plan.id).lock_pages_in_use(), kCache / 4);
    }
}

TEST(Locks, TimedCallsOnAStalledHomeSendItNothingMore) {
    Hosts hosts(2);
    const Place lock = page_of(hosts.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
    hosts.cluster.stall(0, hosts.cluster.now() + 10s);
    for (int call = 0; call < 20; ++call) {
        ASSERT_FALSE(hosts.locks(1, lock, write, 50ms));
        ASSERT_TRUE(hosts.thread(1).has_finished());
    }
    EXPECT_EQ(hosts.cluster.sent(msg::TokenRequest::kKind) + hosts.cluster.sent(msg::TokenWithdraw::kKind),
              2);
    hosts.pass(10s);
    EXPECT_TRUE(hosts.locks(1, lock, write));
}

TEST(Locks, TheirStateStaysWithinAQuarterOfTheCache) {
    constexpr std::size_t kPages = 1024, kCache = 256;
    Hosts hosts(2, Defect::none, kCache);
    const SegmentPlan& plan = hosts.cluster.add_segment(SCI_COHERENT, kPages, kPages);
    for (const Host host : {1, 0, 1}) {
        for (std::uint64_t page = 0; page < kPages; ++page) {
            ASSERT_TRUE(hosts.locks(host, page_of(plan, page), write));
            hosts.unlock(host, page_of(plan, page));
        }
        // The home also keeps the words of the tokens that the other host has.
        EXPECT_LE(hosts.cluster.hosts[0].segments.at(plan.id).lock_pages_in_use(),
                  kCache / 2 + msg::LocksUsed::kMost)
            << "after host " << host;
        EXPECT_LE(hosts.cluster.hosts[1].segments.at(plan.id).lock_pages_in_use(), kCache / 4);
    }
}

TEST(Heap, ARankInsideTheAllocatorDelaysOnlyThoseWhoAllocateThere) {
    Hosts hosts(3);
    const SegmentPlan& plan = hosts.cluster.add_segment(SCI_COHERENT, 3, 1);
    bool& is_busy = hosts.cluster.hosts[0].segments.at(plan.id).heap_is_busy = true;
    hosts.thread(1).request(0, msg::UseHeap{page_of(plan, 0)}, bytes_of(msg::HeapOperation{}));
    EXPECT_FALSE(hosts.finishes(1, [](Thread& own) { return own.await_replies(1); }));
    EXPECT_TRUE(hosts.reaches(2, page_of(plan, 0), write));
    EXPECT_TRUE(hosts.reaches(0, page_of(plan, 2), write));
    is_busy = false;
    hosts.pass(2 * HeapRequests::kLongestDelay);
    EXPECT_TRUE(hosts.thread(1).has_finished());
}

TEST(Heap, AReleasedChunkTakesNoMemoryOnAnyHostAndReadsAsZeroes) {
    for (const int kind : {SCI_COHERENT, SCI_RELEASE}) {
        Hosts hosts(3);
        const SegmentPlan& plan = hosts.cluster.add_heap(kind);
        const Place neighbour{plan.id, msg::HeapOperation::kChunk};
        for (Host host = 0; host < 3; ++host) hosts.byte(host, page_of(plan, 5 * host), write) = std::byte{1};
        hosts.byte(2, neighbour, write) = std::byte{2};
        EXPECT_EQ(hosts.byte(2, page_of(plan, 0), read), std::byte{1});
        const auto pass_barrier = [&] {
            for (Host host = 0; host < 3; ++host) hosts.thread(host).start(&Thread::barrier);
            hosts.pass(100ms);
        };
        pass_barrier();
        const std::uint64_t sent = hosts.cluster.hosts[2].engine.statistics().bytes;
        ASSERT_TRUE(hosts.finishes(1, [&](Thread& own) { return own.release(page_of(plan, 0)); }));
        EXPECT_TRUE(plan.is_lazy() || hosts.cluster.hosts[2].engine.statistics().bytes - sent < page_size());
        pass_barrier();
        for (const SimulatedHost& host : hosts.cluster.hosts) {
            for (std::uint64_t page = 0; page < neighbour.offset / page_size(); ++page)
                EXPECT_FALSE(host.segments.at(plan.id).is_present(page)) << kind << " " << page;
        }
        for (Host host = 0; host < 3; ++host)
            EXPECT_EQ(hosts.byte(2, page_of(plan, 5 * host), read), std::byte{});
        EXPECT_EQ(hosts.byte(0, neighbour, read), std::byte{2});
    }
}

TEST(Heap, AChunkIsNotHandedOutWhileAStalledHostHasACopy) {
    Hosts hosts(3);
    const SegmentPlan& plan = hosts.cluster.add_heap(SCI_COHERENT);
    ASSERT_TRUE(hosts.reaches(2, page_of(plan, 0), write));
    hosts.cluster.stall(2, hosts.cluster.now() + 1min);
    EXPECT_FALSE(hosts.finishes(0, [&](Thread& own) { return own.release(page_of(plan, 0)); }));
    EXPECT_TRUE(hosts.cluster.hosts[0].segments.at(plan.id).released.empty());
    hosts.thread(1).request(0, msg::UseHeap{page_of(plan, 0)}, bytes_of(msg::HeapOperation{}));
    EXPECT_TRUE(hosts.finishes(1, [](Thread& own) { return own.await_replies(1); }));
    hosts.pass(1min);
    EXPECT_TRUE(hosts.thread(0).has_finished());
}

TEST(Pages, RequestsThatWaitAtOneHomeAreServedInTurn) {
    constexpr Host kHosts = 200;
    Hosts hosts(kHosts);
    const Place page = page_of(hosts.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
    ASSERT_TRUE(hosts.reaches(1, page, write));
    hosts.cluster.stall(1, hosts.cluster.now() + 1min);
    std::vector<Host> served;
    for (Host host = 2; host < kHosts; ++host) {
        hosts.thread(host).on_fault_served = [&, host](Time) { served.push_back(host); };
        ASSERT_FALSE(hosts.reaches(host, page, write));
    }
    hosts.pass(1min);
    EXPECT_EQ(served.size(), kHosts - 2);
    EXPECT_TRUE(std::is_sorted(served.begin(), served.end()));
}

TEST(BackPressure, AnswersToAStalledHostDoNotPileUp) {
    constexpr std::uint64_t kRun = 64, kPages = 64 * kRun;
    Hosts hosts(3, Defect::none, kPages);
    Cluster& cluster = hosts.cluster;
    const SegmentPlan& plan = cluster.add_segment(SCI_COHERENT, kPages, kPages);
    for (std::uint64_t page = 0; page < kPages; ++page) hosts.reaches(0, page_of(plan, page), write);
    const Node home = cluster.topology.server_of(0), stalled = cluster.topology.server_of(1);
    cluster.stall(1, cluster.now() + 1min);
    for (std::uint64_t page = 0; page < kPages; page += kRun)
        cluster.send(
            stalled, home,
            message_of(msg::PageRequest{.pages = {plan.id, page, kRun}, .access = read, .requester = 1}), {});
    EXPECT_TRUE(hosts.reaches(2, page_of(plan, kPages - 1), read));
    EXPECT_GT(cluster.backlog(home, stalled), BackPressure::kMostBacklog);
    EXPECT_LE(cluster.backlog(home, stalled), BackPressure::kMostBacklog + 2 * kMaxPayload);
    hosts.pass(2min);
    EXPECT_TRUE(cluster.hosts[1].segments.at(plan.id).is_present(kPages - 1));
}

TEST(LongWaits, NameTheHostThatHasThePageOrLock) {
    using testing::ElementsAre, testing::FieldsAre, testing::IsEmpty, testing::_;
    for (const Access held : {read, write}) {
        Hosts hosts(4);
        const SegmentPlan& plan = hosts.cluster.add_segment(SCI_COHERENT, 4, 1);
        const Place place = page_of(plan, 0);
        ASSERT_TRUE(hosts.reaches(1, place, held) && hosts.locks(1, place, held));
        hosts.unlock(1, place);
        hosts.cluster.stall(1, hosts.cluster.now() + 1min);
        ASSERT_FALSE(hosts.reaches(2, place, write) || hosts.locks(3, place, write) ||
                     hosts.reaches(0, page_of(plan, 1), read));
        EXPECT_THAT(hosts.shown_at(2), ElementsAre(FieldsAre(_, place, false, write, 0, 1)));
        EXPECT_THAT(hosts.shown_at(3), ElementsAre(FieldsAre(_, place, true, write, 0, 1)));
        EXPECT_THAT(hosts.shown_at(0), ElementsAre(FieldsAre(_, page_of(plan, 1), false, read, 1, kNoHost)));
        hosts.pass(1min);
        for (const SimulatedHost& host : hosts.cluster.hosts) EXPECT_THAT(host.shown, IsEmpty());
    }
}

/// Three hosts, which are home to four pages each of two segments.
struct ReleaseCosts : testing::Test, Hosts {
    ReleaseCosts() : Hosts(3, Defect::none, 8 + 8 + 16) {}

    /// Has `to` see what `from` has written.
    void synchronise(Host from, Host to) {
        thread(from).request(to, msg::Ping{}, {}, true);
        pass(100ms);
    }
    bool has(Host host, std::uint64_t page) {
        return cluster.hosts[host].segments.at(one.id).is_present(page);
    }

    const SegmentPlan &one = cluster.add_segment(SCI_RELEASE, 12, 4),
                      &other = cluster.add_segment(SCI_RELEASE, 12, 4);
};

TEST_F(ReleaseCosts, AReleaseSendsOneMessageToEachHome) {
    for (const std::uint64_t page : {4, 7, 9}) {
        for (const SegmentPlan* plan : {&one, &other}) {
            byte(0, page_of(*plan, page), read);
            byte(0, page_of(*plan, page), write) = std::byte{1};
        }
    }
    synchronise(0, 1);
    EXPECT_EQ(cluster.sent(msg::Diffs::kKind), 2);
}

TEST_F(ReleaseCosts, AnAcquireKeepsTheCopiesThatDidNotChange) {
    for (std::uint64_t page = 0; page < 4; ++page) byte(1, page_of(one, page), read);
    byte(0, page_of(one, 2), write) = std::byte{7};
    synchronise(0, 1);
    EXPECT_TRUE(has(1, 0) && has(1, 1) && !has(1, 2) && has(1, 3));
    EXPECT_EQ(byte(1, page_of(one, 2), read), std::byte{7});
}

TEST_F(ReleaseCosts, APageThatNobodySharesNeedsNoNotice) {
    byte(0, page_of(one, 0), write) = std::byte{1};
    byte(0, page_of(one, 4), write) = std::byte{1};
    synchronise(0, 1);
    EXPECT_EQ(cluster.sent(msg::HomeTransfer::kKind), 1);
    EXPECT_FALSE(cluster.hosts[0].control_block().write_epoch.is_past(0));
    EXPECT_EQ(cluster.sent(msg::WriteNotices::kKind) + cluster.sent(msg::Diffs::kKind), 0);
}

TEST_F(ReleaseCosts, TheHomeFollowsAPagesOnlyWriter) {
    const Place place = page_of(one, 0);
    byte(0, place, write) = std::byte{1};
    for (const Host writer : {1, 2, 0}) {
        const int before = cluster.sent(msg::Diffs::kKind);
        for (int round = 0; round < 20; ++round) {
            byte(writer, place, write) = std::byte(round + 2);
            synchronise(writer, (writer + 1) % 3);
            EXPECT_EQ(byte((writer + 1) % 3, place, read), std::byte(round + 2));
        }
        EXPECT_LE(cluster.sent(msg::Diffs::kKind) - before, 4);
    }
    EXPECT_EQ(cluster.sent(msg::HomeTransfer::kKind), 3);
}

TEST_F(ReleaseCosts, AnAcquireMergesIntoAPageThatIsBeingWritten) {
    byte(1, page_of(one, 0), read);
    byte(1, page_of(one, 0, 1), write) = std::byte{5};
    byte(0, page_of(one, 0), write) = std::byte{6};
    synchronise(0, 1);
    EXPECT_TRUE(cluster.hosts[1].segments.at(one.id).allows(0, 0, write));
    const std::byte* const page = thread(1).bytes_at(page_of(one, 0));
    EXPECT_THAT(std::vector(page, page + 2), testing::ElementsAre(std::byte{6}, std::byte{5}));
}

} // namespace
} // namespace yasmin::runtime::simulation
