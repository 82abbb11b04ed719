#include <gmock/gmock.h>

#include "runtime/support/log.hpp"
#include "tests/simulation/random_program.hpp"

namespace yasmin::runtime::simulation {
namespace {

constexpr int kSteps = 60;

unsigned number_from(const char* variable, unsigned otherwise) {
    const char* const text = std::getenv(variable);
    return text ? std::stoul(text) : otherwise;
}

/// Why the program went wrong, or nothing.
std::string violation_in(RandomProgram& program, int steps = kSteps) {
    try {
        program.run(steps);
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

TEST(RandomProgram, ReadsTheRightValuesAndEndsInTime) {
    using namespace msg;
    const Kind kinds[] = {PageRequest::kKind,   ForwardedRequest::kKind,
                          Invalidate::kKind,    Writeback::kKind,
                          TokenWithdraw::kKind, TokenRefusal::kKind,
                          CancelRevoke::kKind,  TokenInUse::kKind,
                          TokenEvict::kKind,    CancelAwait::kKind,
                          HomeTransfer::kKind,  ForwardedFetch::kKind,
                          CopyPush::kKind,      Diffs::kKind,
                          WriteNotices::kKind,  ApplyNotices::kKind};
    const unsigned first = number_from("FIRST_SEED", 0), seeds = number_from("SEEDS", 500);
    start_log();
    long reads = 0, turns = 0;
    std::map<std::string_view, unsigned> sent;
    for (unsigned seed = first; seed < first + seeds; ++seed) {
        RandomProgram program(seed, Defect::none);
        ASSERT_EQ(violation_in(program), "") << "seed " << seed;
        reads += program.checked_reads;
        for (const SimulatedHost& host : program.cluster.hosts) turns += host.engine.statistics().turns.turns;
        for (const Kind& kind : kinds) sent[kind.name] += program.cluster.sent(kind);
    }
    if (seeds < 100) return;
    EXPECT_GT(reads, 300L * seeds);
    EXPECT_GT(turns, 0);
    for (const auto& [name, count] : sent) EXPECT_GT(count, seeds) << name;
}

TEST(RandomProgram, MeetsTheRacesOfForwarding) {
    int refused = 0, passed_on = 0, crossed_by_push = 0, discarded = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        RandomProgram program(seed, Defect::none);
        const Topology& topology = program.cluster.topology;
        program.cluster.on_send = [&](Node from, Node to, const Message& message) {
            using namespace msg;
            dispatch<PageGrant>(message, [&](const PageGrant& grant) {
                refused += grant.refused;
                discarded += grant.discarded;
            });
            dispatch<PageRequest>(message, [&](const PageRequest& request) {
                passed_on += request.requester != topology.host_of(from);
            });
            dispatch<ForwardedRequest>(message, [&](const ForwardedRequest& request) {
                crossed_by_push += request.requester == topology.host_of(to);
            });
        };
        ASSERT_EQ(violation_in(program), "") << "seed " << seed;
    }
    EXPECT_THAT((std::array{refused, passed_on, crossed_by_push, discarded}), testing::Each(testing::Gt(0)));
}

TEST(RandomProgram, MakesEveryKindOfOffer) {
    std::uint64_t copies = 0, drops = 0, heirs = 0, hinted = 0, grouped = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        RandomProgram program(seed, Defect::none);
        program.cluster.on_send = [&](Node, Node, const Message& message) {
            using namespace msg;
            dispatch<PageGrant>(message, [&](const PageGrant& grant) {
                copies += grant.pushed && !grant.refused && grant.access == Access::read;
            });
            dispatch<Writeback>(message, [&](const Writeback& back) { heirs += back.heir != kNoHost; });
            drops += message.kind == CopyDropped::kKind;
        };
        ASSERT_EQ(violation_in(program), "") << "seed " << seed;
        for (const SimulatedHost& host : program.cluster.hosts) {
            hinted += host.engine.statistics().hinted_pages;
            grouped += host.engine.statistics().grouped_misses;
        }
    }
    EXPECT_THAT((std::array{copies, drops, heirs, hinted, grouped}), testing::Each(testing::Gt(20)));
}

TEST(RandomProgram, CopesWithMoreHostsThanSharerBits) {
    for (unsigned seed = 0; seed < number_from("SEEDS", 500) / 100; ++seed) {
        RandomProgram program(seed, Defect::none, 70);
        ASSERT_EQ(violation_in(program, 20), "") << "seed " << seed;
    }
}

TEST(RandomProgram, FindsPlantedDefects) {
    const std::pair<Defect, const char*> defects[] = {
        {Defect::no_write_protection, "a writer beside another holder"},
        {Defect::no_write_protection, "a read of lazy page"},
        {Defect::drops_pages_of_the_dead, "a read of coherent page"},
        {Defect::stale_writebacks, "a read of coherent page"},
        {Defect::loses_notices, "a read of lazy page"},
        {Defect::forges_diff_acks, "a read of lazy page"},
        {Defect::forges_token_returns, "conflicting holders"},
        {Defect::loses_cancellations, "never ends"},
        {Defect::loses_wakeups, "never ends"},
        {Defect::skips_releases, "a read of heap page"},
        {Defect::late_timers, "beyond the bound"}};
    for (const auto& [defect, symptom] : defects) {
        bool found = false;
        for (unsigned seed = 0; seed < 1000 && !found; ++seed) {
            RandomProgram program(seed, defect);
            found = violation_in(program).find(symptom) != std::string::npos;
        }
        EXPECT_TRUE(found) << "defect " << static_cast<int>(defect) << ": " << symptom;
    }
}

} // namespace
} // namespace yasmin::runtime::simulation
