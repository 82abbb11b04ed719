// Taking turns: what it gains and whom it delays, on fast and slow networks.
#include "tests/simulation/hosts.hpp"

namespace yasmin::runtime::simulation {
namespace {

using enum Access;

constexpr std::uint64_t kTablePages = 16;
constexpr int kBatches = 2000, kUpdatesInBatch = 32;

/// Hosts with one rank each, and a table that all may update.
class Job {
public:
    Job(std::uint32_t hosts, Duration latency, bool takes_turns)
        : cluster({.ranks_per_host = std::vector<std::uint32_t>(hosts, 1),
                   .least_delay = latency,
                   .most_delay = latency * 5 / 4,
                   .takes_turns = takes_turns}) {}

    Thread& start(Node rank, std::function<Task(Thread&)> body) {
        Thread& thread = cluster.add_thread(rank);
        thread.start([this, body = std::move(body)](Thread& own) { return timed(own, body); });
        return thread;
    }
    Thread& start_updates(Node rank, bool under_locks = false) {
        return start(rank, [=, this](Thread& own) { return update(own, under_locks); });
    }
    /// The time until the last thread has finished.
    Duration run() {
        const Time begun = cluster.now();
        cluster.run();
        for (const auto& thread : cluster.threads) EXPECT_TRUE(thread->has_finished());
        return finished_ - begun;
    }
    std::uint64_t turns() const {
        std::uint64_t sum = 0;
        for (const SimulatedHost& host : cluster.hosts) sum += host.engine.statistics().turns.turns;
        return sum;
    }
    Task increment(Thread& own, Place place) {
        co_await own.reach(place, 1, write);
        std::byte* const value = own.bytes_at(place);
        cluster.check_coherent(place.segment, place.offset, {value, 1});
        *value = cluster.truth(place.segment)[place.offset] = std::byte(std::to_integer<int>(*value) + 1);
    }
    Duration latency() const { return cluster.config.least_delay; }

    Cluster cluster;

private:
    Task timed(Thread& own, const std::function<Task(Thread&)>& body) {
        co_await body(own);
        finished_ = cluster.now();
    }
    Task update(Thread& own, bool under_locks) {
        for (int batch = 0; batch < kBatches; ++batch) {
            for (int i = 0; i < kUpdatesInBatch; ++i) {
                const Place place = page_of(table_, cluster.pick(kTablePages), 64 * cluster.pick(64));
                if (under_locks) co_await own.lock(place, write);
                co_await increment(own, place);
                if (under_locks) own.unlock(place);
            }
            co_await own.sleep(latency() / 4);
        }
    }

    const SegmentPlan& table_ = cluster.add_segment(SCI_COHERENT, kTablePages, kTablePages);
    Time finished_{};
};

struct TakingTurns : testing::TestWithParam<int> {
    static Duration latency() { return GetParam() * 1us; }

    static Duration time_of_updates(std::uint32_t hosts, bool under_locks) {
        Job job(hosts, latency(), true);
        for (Node rank = 0; rank < hosts; ++rank) job.start_updates(rank, under_locks);
        return job.run();
    }
};

TEST_P(TakingTurns, HostsThatThrashTakeLittleLongerThanOneAfterTheOther) {
    const Duration alone = time_of_updates(1, false);
    for (const std::uint32_t hosts : {2, 4}) EXPECT_LT(time_of_updates(hosts, false), hosts * alone * 3 / 2);
}

TEST_P(TakingTurns, LocksMoveWithTheirPages) {
    EXPECT_LT(time_of_updates(2, true), 2 * time_of_updates(1, true) * 3 / 2);
}

// The server then sees the new demand already when it hears of the unlock.
TEST_P(TakingTurns, ALockThatIsTakenAgainAtOnceIsUsedInTurns) {
    const auto time_on = [](std::uint32_t hosts) {
        Job job(hosts, latency(), true);
        const Place queue = page_of(job.cluster.add_segment(SCI_COHERENT, 1, 1), 0);
        for (Node rank = 0; rank < hosts; ++rank) {
            job.start(rank, [&](Thread& own) -> Task {
                for (int task = 0; task < 10 * kBatches; ++task) {
                    co_await own.lock(queue, write);
                    co_await job.increment(own, queue);
                    co_await own.sleep(latency() / 4);
                    own.unlock(queue);
                }
            });
        }
        return job.run();
    };
    EXPECT_LT(time_on(2), 2 * time_on(1) * 3 / 2);
}

TEST_P(TakingTurns, ManyThreadsMayHoldTwoLocksEach) {
    constexpr int kThreads = 8, kLocks = 256;
    const auto time_on = [](std::uint32_t hosts) {
        Job job(hosts, latency(), true);
        const SegmentPlan& accounts = job.cluster.add_segment(SCI_COHERENT, kTablePages, kTablePages);
        const auto account = [&](std::uint64_t number) {
            return page_of(accounts, number % kTablePages, number / kTablePages * 64);
        };
        for (Node thread = 0; thread < hosts * kThreads; ++thread) {
            job.start(thread % hosts, [&](Thread& own) -> Task {
                for (int transfer = 0; transfer < kBatches; ++transfer) {
                    const std::uint64_t first = job.cluster.pick(kLocks - 1);
                    const Place from = account(first),
                                to = account(first + 1 + job.cluster.pick(kLocks - 1 - first));
                    co_await own.lock(from, write);
                    co_await own.sleep(latency() / 4);
                    co_await own.lock(to, write);
                    co_await job.increment(own, from);
                    co_await job.increment(own, to);
                    own.unlock(to);
                    own.unlock(from);
                }
            });
        }
        return job.run();
    };
    EXPECT_LT(time_on(2), 2 * time_on(1) * 3);
}

TEST_P(TakingTurns, CanBeSwitchedOff) {
    Job job(2, latency(), false);
    job.start_updates(0);
    job.start_updates(1);
    EXPECT_GT(job.run(), 2 * time_of_updates(2, false));
    EXPECT_EQ(job.turns(), 0);
}

TEST_P(TakingTurns, AMissInTheSetWaitsForAQuarterOfASecondAtMost) {
    Job job(4, latency(), true);
    Duration longest{};
    for (Node rank = 0; rank < 4; ++rank) {
        job.start_updates(rank).on_fault_served = [&](Time since) {
            longest = std::max(longest, job.cluster.now() - since);
        };
    }
    job.run();
    EXPECT_GT(job.turns(), 0);
    EXPECT_LT(longest, 250ms);
}

TEST_P(TakingTurns, AMissElsewhereIsNotDelayed) {
    Job job(2, latency(), true);
    const SegmentPlan& other = job.cluster.add_segment(SCI_COHERENT, 512, 512);
    const Thread& updater = job.start_updates(1);
    job.start_updates(0);
    std::vector<Duration> waits;
    Thread& bystander = job.start(1, [&](Thread& own) -> Task {
        while (!updater.has_finished()) {
            co_await job.increment(own, page_of(other, job.cluster.pick(512)));
            co_await own.sleep(10 * latency());
        }
    });
    bystander.on_fault_served = [&](Time since) { waits.push_back(job.cluster.now() - since); };
    job.run();
    EXPECT_GT(job.turns(), 0);
    ASSERT_FALSE(waits.empty());
    EXPECT_LT(std::ranges::max(waits), 3 * latency() + 1200us); // a round trip, and the wait for a processor
}

TEST_P(TakingTurns, RequestsAndAnswersAreNotSlowed) {
    const auto time_of_calls = [](bool takes_turns) {
        Job job(2, latency(), takes_turns);
        const SegmentPlan& rings = job.cluster.add_segment(SCI_COHERENT, 16, 16);
        for (const Node rank : {0, 1}) {
            job.start(rank, [&, rank](Thread& own) -> Task {
                for (int call = 0; call < 2000; ++call) {
                    const Place slot = page_of(rings, call % 16);
                    while (true) {
                        co_await own.reach(slot, 1, read);
                        if (std::to_integer<Node>(*own.bytes_at(slot)) % 2 == rank) break;
                        co_await own.sleep(latency() / 4);
                    }
                    co_await job.increment(own, slot);
                }
            });
        }
        return job.run();
    };
    EXPECT_LT(time_of_calls(true), time_of_calls(false) * 5 / 4);
}

INSTANTIATE_TEST_SUITE_P(Microseconds, TakingTurns, testing::Values(5, 50, 500, 2000),
                         testing::PrintToStringParamName());

} // namespace
} // namespace yasmin::runtime::simulation
