#include "runtime/deadlock/explanation.hpp"

#include <gmock/gmock.h>

namespace yasmin::runtime::deadlock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Awaited::Kind;

constexpr std::uint64_t kMain = 1, kWorld = 2;

RankWaits locking(int rank, std::uint64_t wanted, std::uint64_t held = 0) {
    RankWaits waits{.rank = rank, .threads = {{kMain, "sci_mutex_lock", {Kind::lock, wanted}}}};
    if (held) waits.held[held] = kMain;
    waits.group_steps[kWorld] = 2;
    return waits;
}

RankWaits in_barrier(int rank) {
    return {.rank = rank,
            .threads = {{kMain, "sci_barrier", {Kind::collective, kWorld}}},
            .group_steps = {{kWorld, 3}}};
}

TEST(DeadlockExplanation, NamesACycleAndFoldsThoseWhoWaitBehindIt) {
    std::vector ranks{locking(0, 0x10, 0x20), locking(1, 0x20, 0x10)};
    for (int rank = 2; rank < 1000; ++rank)
        ranks.push_back(rank < 500 ? locking(rank, 0x20) : in_barrier(rank));
    EXPECT_THAT(explain(ranks),
                ElementsAre("rank 0 waits in sci_mutex_lock for the lock at 0x10, which rank 1 holds",
                            "ranks 1-499 wait in sci_mutex_lock for the lock at 0x20, which rank 0 holds",
                            "ranks 500-999 wait in sci_barrier, which ranks 0-499 have not reached",
                            "ranks 0 -> 1 -> 0 form a cycle: take locks in the same order everywhere"));
}

TEST(DeadlockExplanation, StaysShortForALongCycle) {
    std::vector<RankWaits> ranks;
    ranks.reserve(5000);
    for (int rank = 0; rank < 5000; ++rank) ranks.push_back(locking(rank, 1 + (rank + 1) % 5000, 1 + rank));
    const std::vector<std::string> lines = explain(ranks);
    ASSERT_EQ(lines.size(), 10U);
    EXPECT_EQ(lines[8], "and more such waits in ranks 8-4999");
    EXPECT_THAT(lines[9], HasSubstr("6 -> 7 -> ... -> 0 form a cycle"));
}

TEST(DeadlockExplanation, FoldsRanksThatEachTakeALockOfTheirOwnTwice) {
    std::vector<RankWaits> ranks(100);
    for (int rank = 0; rank < 100; ++rank) ranks[rank] = locking(rank, 0x10 + rank, 0x10 + rank);
    EXPECT_THAT(explain(ranks), ElementsAre("ranks 0-99 wait in sci_mutex_lock for the lock at 0x10 and 99 "
                                            "others, which the same thread holds already",
                                            HasSubstr("not recursive")));
}

TEST(DeadlockExplanation, ReadersThatAllUpgradeFormNoCycle) {
    const std::vector ranks{locking(0, 0x10, 0x10), locking(1, 0x10, 0x10), locking(2, 0x10, 0x10)};
    EXPECT_THAT(explain(ranks), ElementsAre(HasSubstr("holds already"), HasSubstr("not recursive")));
}

TEST(DeadlockExplanation, ABarrierThatCountsWorkersHasLostNoSignal) {
    const RankWaits waits{.threads = {{kMain, "BARRIER", {Kind::condition, 0x10}}}};
    EXPECT_THAT(explain({&waits, 1}), ElementsAre(HasSubstr("in BARRIER"), HasSubstr("must not exceed")));
}

TEST(DeadlockExplanation, AnotherRanksPrivateLockAtTheSameAddressIsNotTheOne) {
    std::vector ranks{locking(0, 0x10), in_barrier(1)};
    ranks[0].threads[0].is_private = true;
    ranks[1].held[0x10] = kMain;
    EXPECT_THAT(explain(ranks), Contains(HasSubstr("which no rank is known to hold")));
}

TEST(DeadlockExplanation, AHolderThatIsInNoWaitHasEndedUnlessItMayBeOpenMPs) {
    std::vector ranks{locking(0, 0x10)};
    ranks[0].held[0x10] = kMain + 1;
    EXPECT_THAT(explain(ranks), Contains(HasSubstr("which a thread of rank 0 held when it ended")));
    ranks[0].has_other_threads = true;
    EXPECT_THAT(explain(ranks), ElementsAre(HasSubstr("which another thread of the same rank holds")));
}

} // namespace
} // namespace yasmin::runtime::deadlock
