// The conclusions that a crash report draws from an address, in the cases that real jobs rarely meet.
#include "launcher/debug/bad_address.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace yasmin::debug {
namespace {

using Memory = Owner::Memory;

constexpr std::uint64_t kBase = 0x2000'0000'0000, kMiB = 1 << 20;

const MemoryMap map = parse_memory_map(
    "555500000000-555500001000 r-xp 00000000 08:01 7 /home/a b/app\n"
    "555500001000-555500002000 r--p 00001000 08:01 7 /home/a b/app\n"
    "555500002000-555500003000 rw-s 00003000 00:01 9 /memfd:yasmin (deleted)\n"
    "7f0000000000-7f0000001000 ---p 00000000 00:00 0\n"
    "7f0000001000-7f0000900000 rw-p 00000000 00:00 0\n"
    "7f0000a00000-7f0000b00000 r--p 00000000 08:01 8 /data/input\n"
    "7f0000b01000-7f0000b02000 rw-s 00000000 00:01 3 /memfd:yasmin (deleted)\n"
    "7ffc00000000-7ffc00800000 rw-p 00000000 00:00 0 [stack]\n");

TEST(BadAddress, InAnotherRankIsToldByItsMapping) {
    const std::uint64_t tops[] = {0x7f00'0080'0000};
    EXPECT_EQ(memory_at(0x5555'0000'2008, map, tops), Memory::symmetric);
    EXPECT_EQ(memory_at(0x7f00'007f'0000, map, tops), Memory::thread_stack);
    EXPECT_EQ(memory_at(0x7f00'0080'2000, map, tops), Memory::anonymous);
    EXPECT_EQ(memory_at(0x7f00'00a0'0000, map, tops), Memory::file);
    for (const std::uint64_t unusable : {0x7f00'0000'0008, 0x7f00'00b0'1000, 0x7f00'00c0'0000})
        EXPECT_EQ(memory_at(unusable, map, tops), std::nullopt);
}

TEST(BadAddress, OfAStackOverflowIsNobodyElses) {
    const auto crash = [](std::uint64_t address, std::uint64_t stack_pointer) {
        return Target{
            .signal = SIGSEGV, .code = SEGV_MAPERR, .address = address, .stack_pointer = stack_pointer};
    };
    constexpr std::uint64_t kBottom = 0x7ffc'0000'0000;
    EXPECT_FALSE(may_be_foreign(crash(kBottom - 8, kBottom), map));
    EXPECT_FALSE(may_be_foreign(crash(kBottom - 50 * kMiB, kBottom - 100 * kMiB), map));
    EXPECT_TRUE(may_be_foreign(crash(kBottom - 50 * kMiB, kBottom + kMiB), map));
}

TEST(BadAddress, ThatSeveralRanksHaveIsNotPinnedOnOne) {
    const Owner owners[] = {{5, Memory::malloc}, {2, Memory::malloc}, {3, Memory::malloc}};
    const std::string text =
        explain_by_owners(kMiB, owners, [](int rank) { return "rank " + std::to_string(rank); });
    EXPECT_TRUE(text.starts_with("0x100000 is private to rank 2 (or to 2 other ranks with memory there)"))
        << text;
}

TEST(BadAddress, IsJudgedByTheLatestSegmentsAfterManyHaveGone) {
    SegmentTable table{};
    table.add(kBase, 4096, false);
    for (std::uint64_t size = 1; size <= 3000; ++size) {
        table.add(kBase + 2 * kMiB, size * kMiB, false);
        table.remove(kBase + 2 * kMiB);
    }
    const auto says = [&](std::uint64_t address, std::string_view text) {
        return contains(explain_by_segments(address, false, table), text);
    };
    EXPECT_TRUE(says(kBase + 4096, "just past the end of the segment of 4096 bytes"));
    EXPECT_TRUE(says(kBase - 4, "4 bytes before the start"));
    EXPECT_TRUE(says(kBase + 2 * kMiB,
                     "segment of 3145728000 bytes at 0x200000200000, which this rank has destroyed"));
    EXPECT_TRUE(says(kBase, "forked child"));
    EXPECT_EQ(explain_by_segments(kBase, true, table), "");
    EXPECT_EQ(explain_by_segments(kBase - 3 * kMiB, false, table), "");
}

} // namespace
} // namespace yasmin::debug
