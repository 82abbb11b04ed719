// The lines under the stack traces that say who waits for which page or lock.
#include "launcher/debug/report.hpp"

#include <gmock/gmock.h>

namespace yasmin::debug {
namespace {

using Kind = RemoteWait::Kind;

constexpr std::uint64_t kPage = 0x200000001000, kLock = 0x200000000040;

/// Two ranks on each of node1, node2 and node3, with no stacks.
class Waits : public testing::Test {
protected:
    Waits() {
        for (int rank = 0; rank < 6; ++rank) ranks.push_back({.target = {rank}});
    }

    /// After a trip over the wire.
    std::string report() const {
        return merged_stacks(std::get<Snapshots>(decode(encode(Snapshots{0, ranks}))).ranks,
                             [](int rank) { return "node" + std::to_string(rank / 2 + 1); });
    }

    std::vector<Snapshot> ranks;
};

TEST_F(Waits, ForAPageNameItsHolderOrItsSilentHome) {
    ranks[2].remote_waits = {{kPage, Kind::store, "node3", "node1"},
                             {kPage + 0x1000, Kind::load, "node3", ""}};
    EXPECT_EQ(report(),
              "rank 2 waits to store to the page at 0x200000001000, which node1 has\n"
              "rank 2 waits to load from the page at 0x200000002000, whose home node3 has not answered\n");
}

TEST_F(Waits, ThatAreAlikeShareALineWithinAWorld) {
    for (const int rank : {1, 2, 2, 3, 5})
        ranks[rank].remote_waits.push_back({kPage, Kind::load, "node3", "node9"});
    ranks[4].remote_waits = {{kPage, Kind::store, "node3", "node9"}};
    ranks[5].target.world = 1;
    EXPECT_EQ(report(),
              "ranks 1-3 wait to load from the page at 0x200000001000, which node9 has\n"
              "rank 4 waits to store to the page at 0x200000001000, which node9 has\n"
              "rank 5 waits to load from the page at 0x200000001000, which node9 has\n");
}

TEST_F(Waits, ForALockNameItsHoldersWithTheirHosts) {
    ranks[4].awaited = ranks[5].awaited = {kLock};
    ranks[4].remote_waits = {{kLock, Kind::lock, "node3", "node1"}};
    ranks[1].held = {kLock};
    EXPECT_EQ(report(), "ranks 4-5 wait for the lock at 0x200000000040, which rank 1 on node1 holds\n");
    ranks[0].held = ranks[3].held = {kLock};
    EXPECT_EQ(
        report(),
        "ranks 4-5 wait for the lock at 0x200000000040, which ranks 0-1 on node1 and rank 3 on node2 hold\n");
}

TEST_F(Waits, ForALockThatNoRankHoldsNameTheHostThatHasIt) {
    ranks[2].awaited = ranks[3].awaited = {kLock};
    EXPECT_EQ(report(), "ranks 2-3 wait for the lock at 0x200000000040\n");
    ranks[2].remote_waits = {{kLock, Kind::lock, "node3", ""}};
    EXPECT_EQ(report(), "ranks 2-3 wait for the lock at 0x200000000040, whose home node3 has not answered\n");
    ranks[3].remote_waits = {{kLock, Kind::lock, "node3", "node1"}};
    EXPECT_EQ(report(), "ranks 2-3 wait for the lock at 0x200000000040, which node1 has\n");
}

TEST_F(Waits, ForALockAreShownEvenIfOnlyTheServerRecordedThem) {
    ranks[2].remote_waits = {{kLock, Kind::lock, "node3", "node1"}};
    EXPECT_EQ(report(), "rank 2 waits for the lock at 0x200000000040, which node1 has\n");
}

TEST_F(Waits, ForAPrivateLockAreEachRanksOwn) {
    ranks[0].awaited = ranks[2].awaited = {kLock | DebugState::kPrivate};
    EXPECT_EQ(report(),
              "rank 0 waits for the lock at 0x200000000040, which rank 0 on node1 holds\n"
              "rank 2 waits for the lock at 0x200000000040, which rank 2 on node2 holds\n");
}

TEST_F(Waits, OfTheCLibraryInSharedMemoryAreNamedWithTheirLimit) {
    ranks[0].foreign_waits = {{kLock, false}};
    ranks[1].foreign_waits = ranks[2].foreign_waits = {{kLock, true}};
    EXPECT_THAT(report(),
                testing::MatchesRegex("rank 0 waits for a std::mutex.*no other host can wake it; use .*"
                                      "ranks 1-2 wait .*no other rank can wake them; use .*"));
}

TEST_F(Waits, CannotSteerTheTerminal) {
    ranks[0].remote_waits = {{kPage, Kind::load, "node3", "a\033[2J\n"}};
    EXPECT_EQ(report(), "rank 0 waits to load from the page at 0x200000001000, which a?[2J? has\n");
}

} // namespace
} // namespace yasmin::debug
