// The runtime's small pure parts: layouts, rights, prefetching, lock tokens and settings.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "runtime/dsm/policy/prefetcher.hpp"
#include "runtime/memory/layout.hpp"
#include "runtime/memory/rights_map.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime {
namespace {

TEST(RightsMap, AgreesWithALevelForEachAddress) {
    constexpr std::size_t kSize = 40;
    RightsMap rights;
    std::vector<Access> levels(kSize + 2);
    std::mt19937 random(1);
    const auto some_range = [&] {
        const std::size_t start = 1 + random() % kSize;
        return AddressRange{start, 1 + random() % std::min<std::size_t>(9, kSize + 1 - start)};
    };
    for (int step = 0; step < 5000; ++step) {
        const AddressRange changed = some_range(), asked = some_range();
        const auto access = static_cast<Access>(random() % 3), level = static_cast<Access>(random() % 2);
        rights.set(changed, access);
        std::fill_n(levels.begin() + changed.start, changed.size, access);

        const auto above = [&](Access other) { return other > level; };
        const auto end = levels.begin() + asked.start + asked.size;
        const auto from = std::find_if(levels.begin() + asked.start, end, above);
        const AddressRange found = rights.first_above(asked, level);
        ASSERT_EQ(found.size, std::find_if_not(from, end, above) - from);
        ASSERT_EQ(found.start, from == end ? 0 : from - levels.begin());
        std::vector<Access> stretches = levels;
        ASSERT_EQ(rights.intervals(), std::unique(stretches.begin(), stretches.end()) - stretches.begin());
    }
}

TEST(Layout, SkipsEmptyPartsAndRepeats) {
    const Layout blocks{{{0}, {7}, {7}, {10}}, 10, 10};
    EXPECT_EQ(blocks.extent_at(6).member, 0U);
    EXPECT_EQ(blocks.extent_at(7).member, 2U);
    EXPECT_EQ(blocks.extent_at(7).end, 10U);
    EXPECT_EQ(blocks.bytes_of_member(1) + blocks.bytes_of_member(3), 0U);

    const Layout cyclic{{{0}, {4}, {8}}, 12, 28};
    EXPECT_EQ(cyclic.extent_at(17).member, 1U);
    EXPECT_EQ(cyclic.extent_at(17).end, 20U);
    EXPECT_EQ(cyclic.bytes_of_member(0), 12U);
    EXPECT_EQ(cyclic.bytes_of_member(1), 8U);
}

TEST(Layout, DealsStripesAfterTheParts) {
    constexpr std::uint64_t kStripe = Layout::kStripe;
    const Layout heap{{{0}, {kStripe}, {2 * kStripe}},
                      3 * kStripe,
                      13 * kStripe,
                      {{3 * kStripe, {0, 2}}, {9 * kStripe, {1, 2}}}};
    EXPECT_EQ(heap.extent_at(3 * kStripe - 1).member, 2U);
    EXPECT_EQ(heap.extent_at(3 * kStripe).member, 0U);
    EXPECT_EQ(heap.extent_at(6 * kStripe + 5).member, 2U);
    EXPECT_EQ(heap.extent_at(6 * kStripe + 5).end, 7 * kStripe);
    EXPECT_EQ(heap.extent_at(11 * kStripe).member, 1U);
}

constexpr std::uint64_t kPage = 4096;

struct Tally {
    std::size_t faults = 0, fetched = 0;
};

Tally walk_bytes(std::size_t count, FunctionRef<std::uint64_t(std::size_t)> offset_at) {
    Prefetcher prefetcher(kPage, 256);
    std::set<std::uint64_t> present;
    Tally tally;
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t offset = offset_at(i);
        if (!present.insert(offset / kPage).second) continue;
        ++tally.faults;
        prefetcher.note({offset}, {0, 100000}, [&](Run run) {
            EXPECT_LE(run.end(), 100000U);
            for (std::uint64_t ahead = run.first; ahead < run.end(); ++ahead)
                tally.fetched += present.insert(ahead).second;
        });
    }
    return tally;
}

Tally walk(std::size_t count, FunctionRef<std::uint64_t(std::size_t)> page_at) {
    std::mt19937 random(2);
    return walk_bytes(count, [&](std::size_t i) { return page_at(i) * kPage + random() % kPage; });
}

TEST(Prefetcher, FollowsAColumnWhateverTheLengthOfARow) {
    for (const std::size_t row : {100, 5000, 7000, 8192, 9000, 99999}) {
        const Tally down = walk_bytes(4000, [&](std::size_t i) { return 24 + i * row; });
        EXPECT_LT(down.faults, 40U) << row;
        EXPECT_LT(down.fetched, 7500U) << row;
        EXPECT_LT(walk_bytes(4000, [&](std::size_t i) { return (3999 - i) * row; }).faults, 40U) << row;
    }
}

/// Stores through all of a segment's detectors.
Tally store_at(std::size_t count, FunctionRef<std::uint64_t(std::size_t)> offset_at) {
    constexpr std::size_t kPages = 1 << 20;
    const SegmentPlan plan{.layout = {{{0, 0, 0}}, kPages * page_size(), kPages * page_size()}};
    const std::size_t cache_pages = kPages;
    SegmentPrefetcher prefetcher(plan, cache_pages);
    std::set<std::uint64_t> present;
    Tally tally;
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t offset = offset_at(i);
        if (!present.insert(offset / page_size()).second) continue;
        ++tally.faults;
        prefetcher.note(0, {offset, Access::write}, [&](Run run) {
            EXPECT_LE(run.end(), kPages);
            for (std::uint64_t ahead = run.first; ahead < run.end(); ++ahead)
                tally.fetched += present.insert(ahead).second;
        });
    }
    return tally;
}

TEST(SegmentPrefetcher, FollowsTheRowsOfATile) {
    constexpr std::size_t kRows = 2000, kStores = 9; // in each row
    for (const std::size_t stride : {8 * page_size(), 16 * page_size() + 16, 50 * page_size() + 1000}) {
        const Tally tally = store_at(kRows * kStores, [&](std::size_t i) {
            return 24 + i / kStores * stride + i % kStores * page_size() / 8;
        });
        EXPECT_LT(tally.faults, kRows / 20) << stride;
        EXPECT_LT(tally.fetched, 4 * kRows) << stride;
    }
}

TEST(SegmentPrefetcher, FollowsAThousandBucketsAtOnce) {
    constexpr std::size_t kBuckets = 1000, kPagesEach = 32;
    std::vector<std::size_t> filled(kBuckets);
    std::mt19937 random(1);
    const Tally tally = store_at(kBuckets * kPagesEach, [&](std::size_t) {
        const std::size_t bucket = random() % kBuckets;
        return (bucket * 1000 + filled[bucket]++) * page_size();
    });
    EXPECT_LT(tally.faults, kBuckets * kPagesEach / 3);
    EXPECT_LT(tally.faults + tally.fetched, kBuckets * kPagesEach * 3 / 2);
}

TEST(SegmentPrefetcher, LeavesScatteredStoresAlone) {
    std::mt19937 random(1);
    EXPECT_LT(store_at(10000, [&](std::size_t) { return random() % (1 << 20) * page_size(); }).fetched, 200U);
}

TEST(ScatterDetector, FetchesBlocksThatAreReadAllOverAndNoneForOneBouncingPage) {
    ScatterDetector watch;
    for (int miss = 0; miss < 100; ++miss) ASSERT_EQ(watch.note(70, {66, 1000}).count, 0U);
    for (const std::uint64_t page : {99, 71, 127, 80, 66, 90})
        ASSERT_EQ(watch.note(page, {66, 1000}).count, 0U);
    const runtime::Run block = watch.note(75, {66, 1000});
    EXPECT_EQ(block.first, 66U);
    EXPECT_EQ(block.end(), 128U);
    for (std::uint64_t page = 66; page < 97; ++page) ASSERT_EQ(watch.note(page, {66, 1000}).count, 0U);
}

TEST(Prefetcher, FollowsWalksAndLeavesRandomAccessAlone) {
    EXPECT_LT(walk(4096, [](std::size_t i) { return i; }).faults, 30U);
    EXPECT_LT(walk(4096, [](std::size_t i) { return 4095 - i; }).faults, 30U);
    EXPECT_LT(walk(4096, [](std::size_t i) { return 99999 - 7 * 4095 + 7 * i; }).faults, 30U);
    EXPECT_LT(walk(4096, [](std::size_t i) { return i % 2 * 50000 + i / 2; }).faults, 60U);
    std::mt19937 random(1);
    EXPECT_LT(walk(4096, [&](std::size_t) { return random() % 100000; }).fetched, 40U);
}

TEST(Prefetcher, FetchesARepeatedShortWalkAtItsFirstFault) {
    Prefetcher prefetcher(kPage, 256);
    std::size_t faults = 0;
    for (int sweep = 0; sweep < 100; ++sweep) {
        for (std::uint64_t page = 40; page < 46; ++page, ++faults) {
            prefetcher.note({page * kPage}, {0, 100}, [&](runtime::Run run) { page = run.end() - 1; });
            ASSERT_LT(page, 48U);
        }
    }
    EXPECT_LT(faults, 115U);
}

TEST(Prefetcher, FetchesLittleForAScatterWhosePagesKeepLeaving) {
    Prefetcher prefetcher(kPage, 256);
    std::mt19937 random(1);
    std::size_t fetched = 0;
    for (int fault = 0; fault < 10000; ++fault) {
        prefetcher.note({random() % 32 * kPage, Access::write}, {0, 1000},
                        [&](runtime::Run run) { fetched += run.count; });
    }
    EXPECT_LT(fetched, 10000U);
}

TEST(Settings, ReadSizesAndTimesAsPeopleWriteThem) {
    for (const char* text : {"1572864", "1536k", "1.5M", "1.5 MiB", "1.5mb"})
        EXPECT_EQ(parse_bytes("X", text), 1536U << 10) << text;
    for (const char* text : {"90", "90s", "1.5m", "90000 ms"})
        EXPECT_EQ(parse_duration("X", text), 90s) << text;
    for (const char* text : {"much", "-1", "4Q", "1e30", "nan"}) {
        EXPECT_THROW(parse_bytes("X", text), Error) << text;
        EXPECT_THROW(parse_duration("X", text), Error) << text;
    }
}

} // namespace
} // namespace yasmin::runtime
