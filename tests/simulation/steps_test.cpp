// What the steps of an iterative program cost, once grouping and replay have learnt them.
#include <gmock/gmock.h>

#include "runtime/dsm/policy/recurrence.hpp"
#include "tests/simulation/hosts.hpp"

namespace yasmin::runtime::simulation {
namespace {

using enum Access;

struct Use {
    Place place;
    Access need;
};
/// What a host uses in a phase, in order.
using Loop = std::function<std::vector<Use>(Host host, int phase)>;

/// Hosts on a link that is slow beside their threads.
class Steps {
public:
    struct Cost {
        std::uint64_t faults = 0, messages = 0, replayed = 0, waits = 0;
    };

    explicit Steps(std::uint32_t hosts, bool groups_misses = true, bool replays = true)
        : cluster({.ranks_per_host = std::vector<std::uint32_t>(hosts, 1),
                   .least_delay = 5ms,
                   .most_delay = 5ms,
                   .groups_misses = groups_misses,
                   .replays = replays}) {
        for (Node rank = 0; rank < hosts; ++rank) cluster.add_thread(rank);
    }

    /// Goes on for so many phases. All hosts start each one together, when nothing is under way.
    Cost run(int phases, const Loop& loop) {
        const Cost before = so_far();
        for (const int end = phase_ + phases; phase_ < end; ++phase_) {
            in_all([](Thread& own) { return own.barrier(); });
            in_all([&](Thread& own) { return use_all(own, loop(own.rank.host, phase_)); });
        }
        const Cost after = so_far();
        return {after.faults - before.faults, after.messages - before.messages,
                after.replayed - before.replayed, after.waits - before.waits};
    }

    Cluster cluster;

private:
    Task use_all(Thread& thread, std::vector<Use> uses) {
        for (const auto [place, need] : uses) {
            const Time before = cluster.now();
            co_await thread.reach(place, 1, need);
            waits_ += cluster.now() - before >= cluster.config.least_delay;
            cluster.check_coherent(place.segment, place.offset, {thread.bytes_at(place), 1});
            if (need == write)
                *thread.bytes_at(place) = cluster.truth(place.segment)[place.offset] =
                    static_cast<std::byte>(phase_);
        }
    }
    void in_all(const std::function<Task(Thread&)>& body) {
        for (const auto& thread : cluster.threads) thread->start(body);
        cluster.run();
    }
    Cost so_far() const {
        Cost sum{.waits = waits_};
        for (const SimulatedHost& host : cluster.hosts) {
            const Engine::Statistics own = host.engine.statistics();
            sum.faults += own.faults, sum.messages += own.messages, sum.replayed += own.replayed_pages;
        }
        return sum;
    }

    int phase_ = 0;
    std::uint64_t waits_ = 0; // for another host
};

/// Two grids of 1,024 pages for each host. It reads its neighbours' edges in one, and writes its own in the
/// other.
Loop stencil(Cluster& cluster, bool at_one_home = false) {
    const std::uint64_t hosts = cluster.hosts.size(), part = 1024;
    const auto grid = [&] {
        return &cluster.add_segment(SCI_COHERENT, hosts * part, at_one_home ? hosts * part : part);
    };
    return [=, grids = std::array{grid(), grid()}](Host host, int phase) {
        const SegmentPlan &from = *grids[phase % 2], &to = *grids[1 - phase % 2];
        std::vector<Use> uses{{page_of(to, host * part), write},
                              {page_of(to, (host + 1) * part - 300), write}};
        if (host > 0) uses.push_back({page_of(from, host * part - 300), read});
        if (host + 1 < hosts) uses.push_back({page_of(from, (host + 1) * part), read});
        return uses;
    };
}

/// In turn, the last two hosts read and then write a page of each of four segments.
Loop updates_in_turn(Cluster& cluster) {
    std::vector<Use> uses;
    for (int count = 0; count < 4; ++count) {
        const Place page = page_of(cluster.add_segment(SCI_COHERENT, 1, 1), 0);
        uses.insert(uses.end(), {{page, read}, {page, write}});
    }
    return [=, first = cluster.hosts.size() - 2](Host host, int phase) {
        return host == first + phase % 2 ? uses : std::vector<Use>();
    };
}

TEST(Grouping, MissesThatFollowEachOtherCostOneFault) {
    for (const bool groups : {false, true}) {
        Steps steps(2, groups, false);
        const Loop loop = updates_in_turn(steps.cluster);
        steps.run(12, loop);
        EXPECT_EQ(steps.run(10, loop).faults, groups ? 10U : 80U);
    }
}

TEST(Grouping, APageThatIsNoLongerUsedLeavesItsGroup) {
    Steps steps(2, true, false);
    const Loop all = updates_in_turn(steps.cluster);
    const Loop first = [&](Host host, int phase) {
        std::vector<Use> uses = all(host, phase);
        uses.resize(std::min<std::size_t>(uses.size(), 2));
        return uses;
    };
    steps.run(8, all);
    steps.run(40, first);
    EXPECT_EQ(steps.run(10, first).messages, 20U);
}

TEST(Replay, AStencilTakesNoFaultsAndTwoMessagesForEachEdge) {
    for (const std::uint32_t hosts : {2, 3, 4}) {
        for (const bool at_one_home : {false, true}) {
            Steps steps(hosts);
            const Loop loop = stencil(steps.cluster, at_one_home);
            steps.run(12, loop);
            const Steps::Cost cost = steps.run(20, loop);
            EXPECT_EQ(cost.faults, 0U) << hosts << " " << at_one_home;
            EXPECT_EQ(cost.messages, 20 * 2 * 2 * (hosts - 1)) << hosts << " " << at_one_home;
        }
    }
}

TEST(Replay, CanBeSwitchedOff) {
    Steps steps(2, true, false);
    const Steps::Cost cost = steps.run(20, stencil(steps.cluster));
    EXPECT_EQ(cost.replayed, 0U);
    EXPECT_GE(cost.waits, 20U * 2);
}

TEST(Replay, PagesThatHostsWriteInTurnComeWithTheBarrier) {
    for (const std::uint32_t hosts : {2, 3}) { // with three, their home is neither writer
        Steps steps(hosts);
        const Loop loop = updates_in_turn(steps.cluster);
        steps.run(16, loop);
        EXPECT_EQ(steps.run(10, loop).faults, 0U) << hosts;
    }
}

TEST(Replay, AllReadersGetAPageThatOneHostWrites) {
    Steps steps(4);
    const Place page = page_of(steps.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
    const Loop loop = [&](Host host, int phase) {
        if (phase % 3 == 2) return std::vector<Use>{{page, read}};
        return phase % 3 == 0 && host == 2 ? std::vector<Use>{{page, write}} : std::vector<Use>();
    };
    steps.run(15, loop);
    EXPECT_EQ(steps.run(30, loop).faults, 0U);
}

TEST(Replay, ChecksItsPredictionsEverMoreRarely) {
    Steps steps(2);
    EXPECT_LT(steps.run(1000, stencil(steps.cluster)).faults, 64U);
}

TEST(Replay, LearnsAStepWithAFurtherBarrier) {
    Steps steps(2);
    const Loop step = stencil(steps.cluster);
    const Loop loop = [&](Host host, int phase) {
        return phase % 11 == 10 ? std::vector<Use>() : step(host, phase - phase / 11);
    };
    steps.run(66, loop);
    EXPECT_LT(steps.run(220, loop).faults, 200U * 4 / 10) << "a tenth of those with no prediction";
}

TEST(Replay, EndsAfterTheLoopHas) {
    Steps steps(2);
    const Loop loop = stencil(steps.cluster);
    const Loop only_writes = [&](Host host, int phase) {
        std::vector<Use> uses = loop(host, phase);
        uses.resize(2);
        return uses;
    };
    steps.run(20, loop);
    steps.run(100, only_writes);
    EXPECT_EQ(steps.run(20, only_writes).messages, 0U);
}

TEST(Replay, AHostKeepsAPageThatItNeedsFirst) {
    Steps steps(2);
    const Place page = page_of(steps.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
    // The second host waits for another page first, which it has never had.
    const SegmentPlan& fresh = steps.cluster.add_segment(SCI_COHERENT, 1 << 17, 1 << 17);
    const Loop loop = [&](Host host, int phase) -> std::vector<Use> {
        if (host == 0) return {{page, write}};
        if (phase % 2 == 0) return {};
        return {
            {page_of(fresh, phase * 300), read}, {page_of(fresh, phase * 300 + 150), write}, {page, write}};
    };
    steps.run(50, loop);
    steps.cluster.on_send = [&, offers = 0](Node from, Node, const Message& message) mutable {
        msg::dispatch<msg::PageGrant>(message, [&](const msg::PageGrant& grant) {
            offers += grant.pushed && steps.cluster.topology.host_of(from) == 0;
            EXPECT_LE(offers, 3);
        });
    };
    steps.run(200, loop);
}

TEST(Hints, BringMoreThanAWindowOfPagesWithNoFault) {
    for (const int kind : {SCI_COHERENT, SCI_RELEASE}) {
        Hosts hosts(2, Defect::none, 4096);
        const SegmentPlan& plan = hosts.cluster.add_segment(kind, 3000, 3000);
        SimulatedHost& host = hosts.cluster.hosts[1];
        host.serve([&] {
            host.engine.on_request(msg::Prefetch{page_of(plan, 10), plan.layout.size, true},
                                   hosts.cluster.now());
        });
        hosts.pass(100ms);
        for (std::uint64_t page = 0; page < 3000; ++page) // up to half of the cache
            ASSERT_EQ(host.segments.at(plan.id).allows(0, page, write), page >= 10 && page < 10 + 2048)
                << page;
        EXPECT_EQ(host.engine.statistics().faults, 0U);
    }
}

TEST(Recurrence, TrustsAPatternThatHasComeTwice) {
    const auto after = [](std::initializer_list<std::uint64_t> phases) {
        Recurrence recurrence;
        for (const std::uint64_t phase : phases) recurrence.note(phase);
        return recurrence.next();
    };
    EXPECT_EQ(after({5, 8}), 0U);
    EXPECT_EQ(after({5, 8, 11}), 14U);
    EXPECT_EQ(after({5, 8, 11, 15}), 0U);
    EXPECT_EQ(after({1, 2, 4, 5, 7}), 8U);
    EXPECT_EQ(after({1, 3, 5, 8, 10, 12, 15, 17, 19}), 22U);
    EXPECT_EQ(after({1, 301, 601}), 0U);
}

} // namespace
} // namespace yasmin::runtime::simulation
