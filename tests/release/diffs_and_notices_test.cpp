#include <gmock/gmock.h>

#include <random>

#include "runtime/dsm/release/diff.hpp"
#include "runtime/dsm/release/notice_log.hpp"

namespace yasmin::runtime {
namespace {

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
        const Notices newer = log.since({0, missed.number - 1});
        ASSERT_TRUE(std::any_of(newer.begin(), newer.end(), [&](const Notice& cover) {
            return cover.segment == Notice::kEverything ||
                   (cover.segment == missed.segment && cover.run.first <= missed.run.first &&
                    cover.run.end() >= missed.run.end());
        }));
    }
}

} // namespace
} // namespace yasmin::runtime
