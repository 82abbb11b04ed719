// How a host's memory is divided, and when a cache is called too small.
#include <gmock/gmock.h>

#include <random>

#include "runtime/dsm/policy/refetch_detector.hpp"
#include "runtime/memory/budget_policy.hpp"

namespace yasmin::runtime {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::size_t kMiB = 1 << 20;

/// One of two hosts, in a cgroup of 400 MiB.
BudgetPolicy host_with(std::size_t home, std::size_t touched, std::size_t cache, std::size_t private_memory) {
    return {.use = {400 * kMiB, true, (touched + cache + private_memory) * kMiB, (touched + cache) * kMiB},
            .hosts = 2,
            .home = home * kMiB,
            .cache = cache * kMiB};
}

TEST(Budget, AdmitsMostOfTheLimitButNotAll) {
    EXPECT_TRUE(host_with(0, 0, 0, 5).admits(340 * kMiB));
    EXPECT_FALSE(host_with(0, 0, 0, 5).admits(380 * kMiB));
    EXPECT_FALSE(host_with(0, 0, 0, 5).admits(SIZE_MAX));
}

TEST(Budget, CountsHomePagesWhetherTouchedOrNot) {
    for (const std::size_t touched : {0, 150, 300}) {
        EXPECT_TRUE(host_with(300, touched, 0, 5).admits(30 * kMiB));
        EXPECT_FALSE(host_with(300, touched, 0, 5).admits(60 * kMiB));
    }
}

TEST(Budget, CountsPrivateMemoryAndForeignFiles) {
    EXPECT_FALSE(host_with(0, 0, 0, 200).admits(200 * kMiB));
    BudgetPolicy staged = host_with(100, 200, 0, 5); // in truth none of the home pages is touched
    staged.foreign = 200 * kMiB;
    EXPECT_FALSE(staged.admits(100 * kMiB));
}

TEST(Budget, TheCacheGivesWayExceptForWhatIsFixed) {
    EXPECT_EQ(host_with(100, 100, 100, 5).cache_limit(), 100 * kMiB);
    EXPECT_TRUE(host_with(100, 100, 100, 5).admits(240 * kMiB));
    EXPECT_LT(host_with(340, 100, 100, 5).cache_limit(), 25 * kMiB);
    EXPECT_LT(host_with(100, 100, 100, 245).cache_limit(), 25 * kMiB);
    EXPECT_EQ(host_with(100, 100, 0, 300).cache_limit(), host_with(0, 0, 0, 0).smallest_cache());
    BudgetPolicy adopted = host_with(100, 100, 100, 5);
    adopted.fixed_cache = 50 * kMiB;
    EXPECT_FALSE(adopted.admits(240 * kMiB));
}

TEST(Budget, TwinsGiveWayToo) {
    BudgetPolicy host = host_with(100, 100, 50, 55);
    host.twins = 50 * kMiB;
    EXPECT_TRUE(host.admits(240 * kMiB));
    host.home += 150 * kMiB;
    EXPECT_LT(host.cache_limit(), 70 * kMiB) << "their diffs need room";
}

TEST(Budget, TheSettingsAreUpperBounds) {
    BudgetPolicy host = host_with(60, 60, 0, 5);
    host.memory_setting = 100 * kMiB;
    EXPECT_TRUE(host.admits(40 * kMiB));
    EXPECT_FALSE(host.admits(40 * kMiB + 1));
    EXPECT_THAT(host.explain_refusal(50 * kMiB), HasSubstr("YASMIN_MEMORY is 100 MiB"));
    EXPECT_EQ(host.cache_limit(), 25 * kMiB);
    host.cache_setting = 200 * kMiB;
    EXPECT_EQ(host.cache_limit(), 200 * kMiB);
    EXPECT_THAT(host.explain_cache_limit(), HasSubstr("raise YASMIN_CACHE"));

    host.memory_setting = host.cache_setting = 1000 * kMiB;
    EXPECT_FALSE(host.admits(300 * kMiB));
    EXPECT_LT(host.cache_limit(), 310 * kMiB);
    for (const std::string& text : {host.explain_refusal(2000 * kMiB), host.explain_cache_limit()})
        EXPECT_THAT(text, AllOf(HasSubstr("cgroup is 400 MiB"), HasSubstr("--mem")));
}

TEST(Budget, OvercommitsUntilTheMemoryIsReallyUsed) {
    BudgetPolicy host = host_with(4000, 100, 0, 5);
    host.overcommits = true;
    EXPECT_TRUE(host.admits(4000 * kMiB));
    EXPECT_EQ(host.cache_limit(), 100 * kMiB);
    host.use = host_with(0, 360, 0, 5).use;
    EXPECT_FALSE(host.admits(kMiB));
}

TEST(Budget, WhatItAdmitsFitsWithTheCacheAndTheReserve) {
    std::mt19937 random(1);
    for (int round = 0; round < 10000; ++round) {
        const std::size_t home = random() % 300, private_memory = random() % 200;
        BudgetPolicy host = host_with(home, random() % (home + 1), random() % 100, private_memory);
        host.local_ranks = 1 + random() % 8;
        host.cache_setting = random() % 1000 * kMiB;
        if (host.room() == 0) continue;
        ASSERT_TRUE(host.admits(host.room()));
        host.home += host.room();
        ASSERT_LE(host.home + host.cache_limit() + private_memory * kMiB + host.reserve(), 400 * kMiB + 1);
    }
}

TEST(Budget, IsMeasuredMoreOftenWhenLittleIsLeft) {
    EXPECT_GT(host_with(0, 0, 100, 5).time_to_next_look(), 50ms);
    EXPECT_LT(host_with(300, 300, 50, 5).time_to_next_look(), 5ms);
}

TEST(GrowthForecast, ExpectsNewGrowthToGoOnForAWhile) {
    GrowthForecast forecast;
    const Time start{1h};
    EXPECT_EQ(forecast.note(100 * kMiB, start), 0);
    EXPECT_GE(forecast.note(120 * kMiB, start + 10ms), 40 * kMiB);
    EXPECT_LT(forecast.note(100 * kMiB, start + 3s), kMiB);
    EXPECT_LT(forecast.note(120 * kMiB, start + 3010ms), kMiB) << "a buffer that comes and goes";

    BudgetPolicy host = host_with(150, 150, 100, 40);
    host.forecast = 150 * kMiB;
    EXPECT_LT(host.cache_limit(), 50 * kMiB);
}

/// Whether so many passes over so many times the cache are too many.
bool warns(std::size_t cache_pages, double times, int passes, int ticks_between = 0, std::size_t ranks = 1) {
    RefetchDetector detector(cache_pages, ranks);
    for (int pass = 0; pass < passes; ++pass) {
        detector.note_eviction(7, {0, static_cast<std::uint64_t>(times * static_cast<double>(cache_pages))},
                               cache_pages);
        for (int tick = 0; tick < ticks_between; ++tick) detector.on_tick();
    }
    return detector.are_many();
}

TEST(RefetchDetector, TellsAWorkingSetFromAScan) {
    for (const std::size_t cache_pages : {256, 10'000, 1'000'000}) {
        EXPECT_FALSE(warns(cache_pages, 20, 2)) << cache_pages;
        EXPECT_TRUE(warns(cache_pages, 2, 3)) << cache_pages;
        EXPECT_TRUE(warns(cache_pages, 20, 3)) << cache_pages;
    }
    EXPECT_FALSE(warns(256, 20'000, 1));
    EXPECT_FALSE(warns(256, 20, 4, 0, 4)) << "a scan by each rank";
    EXPECT_TRUE(warns(256, 20, 8, 0, 100));
}

TEST(RefetchDetector, ForgetsRareRefetches) {
    EXPECT_TRUE(warns(10'000, 0.1, 100));
    EXPECT_FALSE(warns(10'000, 0.1, 100, 60));
}

TEST(PageTable, ForgetsOnlyChunksThatAreAsTheyStarted) {
    PageTable<std::uint64_t> table(64, [](std::uint64_t page) { return page; });
    table[70] = 0;
    table.forget_if_initial(64);
    EXPECT_EQ(table[70], 0);
    table[70] = 70;
    table.forget_if_initial(100);
    EXPECT_EQ(table.known_pages(), 0);
    EXPECT_EQ(table[71], 71);
}

} // namespace
} // namespace yasmin::runtime
