#include "runtime/heap/arena.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <map>
#include <random>

#include "base/mapping.hpp"
#include "runtime/heap/thread_cache.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kChunk = Arena::kChunk, kOrigin = 3 * kChunk, kMiB = 1 << 20;
using BadFree = Arena::BadFree;

/// An arena whose bookkeeping lies in a memory file, as in a job.
struct Subject {
    explicit Subject(std::size_t size) : span(size) {}

    std::uint64_t allocate(std::size_t size, std::size_t alignment = 16) {
        return arena.allocate(size, alignment).value().offset;
    }
    /// Returns how many bytes that were.
    std::size_t release(bool all) {
        std::size_t bytes = 0;
        if (!all && !arena.chunks().has_excess(false)) return 0;
        for (Arena::Range run; (run = arena.withdraw_excess(all)).size > 0; bytes += run.size)
            arena.note_released(run.offset);
        return bytes;
    }
    std::size_t bookkeeping_in_memory() const {
        struct stat status {};
        fstat(file.get(), &status);
        return status.st_blocks * 512;
    }

    const std::size_t span;
    const Fd file = make_memory_file("arena", Arena::bookkeeping_size(span));
    const Mapping bookkeeping = Mapping::of_file(file.get(), Arena::bookkeeping_size(span));
    Arena arena{bookkeeping.data(), kOrigin, span, nullptr};
};

/// Random calls on an arena, beside a list of its blocks and of the chunks that may hold data.
class Model {
public:
    explicit Model(unsigned seed) : random_(seed), releases_(seed % 4 != 0) {
        arena_.chunks().allow_extra_reserve(kSpan);
        if (!releases_) arena_.chunks().never_release();
    }

    void step() {
        const unsigned choice = random_() % 100;
        if (choice < 48) return allocate();
        if (choice < 96) return free_one();
        if (choice < 98) return begin_release(random_() % 8 == 0);
        end_release();
    }

    void finish() {
        while (!live_.empty()) free_one();
        do end_release(), begin_release(true);
        while (!withdrawn_.empty());
        EXPECT_FALSE(arena_.bad_free());
        EXPECT_TRUE(!releases_ || arena_.reserved() == 0);
        EXPECT_FALSE(arena_.allocate(kSpan + 1));
        EXPECT_FALSE(arena_.allocate(SIZE_MAX));
        EXPECT_TRUE(!releases_ || arena_.allocate(kSpan));
    }

private:
    static constexpr std::size_t kSpan = 128 * kMiB;
    enum class Chunk { clean, written, withdrawn };

    void allocate() {
        const std::size_t size = random_() % (2U << random_() % 23);
        const std::size_t alignment = random_() % 8 ? 16 : 1U << random_() % 21;
        const auto block = arena_.allocate(size, alignment);
        if (!block) return;
        const std::size_t usable = arena_.size_of(block->offset);
        ASSERT_GE(usable, std::max<std::size_t>(size, 1));
        ASSERT_EQ(arena_.size_of(block->offset + 8), 0U);
        ASSERT_EQ((kOrigin + block->offset) % std::max<std::size_t>(alignment, 16), 0U);
        const auto next = live_.lower_bound(block->offset);
        ASSERT_LE(block->offset + usable, next == live_.end() ? kSpan : next->first);
        ASSERT_TRUE(next == live_.begin() ||
                    std::prev(next)->first + std::prev(next)->second <= block->offset);
        live_[block->offset] = usable;
        for (Chunk& chunk : chunks_of({block->offset, usable})) {
            ASSERT_TRUE(block->zeroed ? chunk == Chunk::clean : chunk != Chunk::withdrawn);
            chunk = Chunk::written;
        }
        const std::size_t clean = std::count(chunks_.begin(), chunks_.end(), Chunk::clean);
        ASSERT_EQ(arena_.reserved(), kSpan - clean * kChunk);
    }

    void free_one() {
        if (live_.empty()) return;
        auto victim = live_.lower_bound(random_() % (live_.rbegin()->first + 1));
        arena_.free(victim->first, 0);
        const std::size_t size_afterwards = arena_.size_of(victim->first);
        live_.erase(victim);
        ASSERT_EQ(size_afterwards, 0U);
    }

    void begin_release(bool all) {
        for (Arena::Range run; (run = arena_.withdraw_excess(all)).size > 0; withdrawn_.push_back(run)) {
            const auto next = live_.lower_bound(run.offset);
            ASSERT_TRUE(next == live_.end() || next->first >= run.offset + run.size);
            for (Chunk& chunk : chunks_of(run))
                ASSERT_EQ(std::exchange(chunk, Chunk::withdrawn), Chunk::written);
        }
        ASSERT_FALSE(arena_.chunks().has_excess(all));
    }

    void end_release() {
        std::shuffle(withdrawn_.begin(), withdrawn_.end(), random_);
        for (const Arena::Range run : std::exchange(withdrawn_, {})) {
            arena_.note_released(run.offset);
            for (Chunk& chunk : chunks_of(run)) chunk = Chunk::clean;
        }
        for (const auto& [offset, size] : live_) ASSERT_EQ(arena_.size_of(offset), size);
    }

    std::span<Chunk> chunks_of(Arena::Range range) {
        return std::span(chunks_).subspan(range.offset / kChunk, divide_up(range.size, kChunk));
    }

    std::mt19937 random_;
    const bool releases_;
    Subject subject_{kSpan};
    Arena& arena_ = subject_.arena;
    std::map<std::uint64_t, std::size_t> live_;
    std::vector<Chunk> chunks_{kSpan / kChunk};
    std::vector<Arena::Range> withdrawn_;
};

TEST(Arena, AgreesWithAModel) {
    const char* const seeds = std::getenv("SEEDS");
    for (unsigned seed = 0; seed < (seeds ? std::stoul(seeds) : 20); ++seed) {
        SCOPED_TRACE(seed);
        Model model(seed);
        for (int step = 0; step < 10000; ++step) ASSERT_NO_FATAL_FAILURE(model.step());
        model.finish();
    }
}

TEST(Arena, NamesBothRanksOfADoubleFree) {
    for (const std::size_t size : {1, 48, 1024, 5000, 32768, 32769, 1 << 22}) {
        Subject subject(16 * kMiB);
        const std::uint64_t block = subject.allocate(size);
        subject.arena.free(block, 3);
        ASSERT_FALSE(subject.arena.bad_free());
        EXPECT_TRUE(size > Arena::kLargestSmall || subject.allocate(size) != block);
        subject.arena.free(block, 5);
        const BadFree* const bad = subject.arena.bad_free();
        ASSERT_TRUE(bad);
        EXPECT_EQ(std::tuple(bad->offset, bad->earlier_rank, bad->rank), std::tuple(block, 3, 5));
    }
}

TEST(Arena, KnowsOnlyTheStartsOfBlocksInUse) {
    for (const SlotSize& slot : kSlotSizes) {
        Subject subject(kMiB);
        for (std::size_t count = kChunk / slot.bytes; count > 0; --count) subject.allocate(slot.bytes);
        for (std::uint64_t offset = 0; offset < kChunk + 64; ++offset) {
            const bool starts = offset % slot.bytes == 0 && offset + slot.bytes <= kChunk;
            ASSERT_EQ(subject.arena.size_of(offset), starts ? slot.bytes : 0U) << slot.bytes << " " << offset;
        }
    }
}

/// A thread has looked at the mark, and rank 7 frees the block before the thread stores its own.
TEST(Arena, FindsAFreeThatRacedWithACache) {
    for (const bool leaves_quarantine_first : {false, true}) {
        Subject subject(kMiB);
        Arena& arena = subject.arena;
        const std::uint64_t block = subject.allocate(64);
        subject.allocate(64);
        Arena::Mark* const mark = arena.mark_in_use(block, class_of(64));
        arena.free(block, 7);
        if (leaves_quarantine_first) arena.empty_quarantine();
        ThreadCache().keep(class_of(64), nullptr, *mark);
        arena.empty_quarantine();
        EXPECT_NE(subject.allocate(64), block);
        ASSERT_TRUE(arena.bad_free());
        EXPECT_EQ(std::tuple(arena.bad_free()->rank, arena.bad_free()->earlier_rank),
                  std::tuple(7, BadFree::kOwner));
    }
}

TEST(ThreadCache, OnlyOneOfTwoThatFreedABlockAtOnceHandsItOut) {
    ThreadCache caches[2];
    std::byte block{};
    Arena::Mark mark, others;
    for (ThreadCache& cache : caches) {
        cache.keep(0, &block, mark);
        EXPECT_EQ(cache.take(0), nullptr);
        for (std::size_t count = 0; count < Arena::kQuarantine; ++count) cache.keep(0, nullptr, others);
    }
    EXPECT_EQ(caches[0].take(0), nullptr);
    EXPECT_EQ(caches[1].take(0), &block);
    EXPECT_EQ(caches[0].take(0), nullptr);
}

TEST(Arena, KeepsTheMemoryOfALoopUpToABound) {
    constexpr std::size_t kExtra = 256 * kMiB;
    for (const std::size_t size : {kMiB, 12 * kMiB, 200 * kMiB, 400 * kMiB}) {
        Subject subject(2048 * kMiB);
        subject.arena.chunks().allow_extra_reserve(kExtra);
        std::size_t releases = 0;
        for (int round = 0; round < 20; ++round) {
            subject.arena.free(subject.allocate(size), 0);
            releases += subject.release(false) > 0;
            ASSERT_LE(subject.arena.reserved(), Chunks::kUsualReserve + (round < 2 ? 0 : kExtra));
        }
        EXPECT_EQ(releases, size <= Chunks::kUsualReserve ? 0U : size < kExtra ? 2U : 20U);
        subject.release(true);
        EXPECT_EQ(subject.arena.reserved(), 0U);
    }
}

TEST(Arena, AFirstSizeStaysCharged) {
    Subject subject(256 * kMiB);
    ASSERT_TRUE(subject.arena.reserve(40 * kMiB));
    const std::uint64_t block = subject.allocate(100 * kMiB);
    EXPECT_EQ(subject.arena.reserved(), 100 * kMiB);
    subject.arena.free(block, 0);
    subject.release(true);
    EXPECT_EQ(subject.arena.reserved(), 40 * kMiB);
}

TEST(Arena, ReleasesItsBookkeepingToo) {
    Subject subject(256 * kMiB);
    std::vector<std::uint64_t> blocks(1'000'000);
    for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i] = subject.allocate(16 << i % 4);
    EXPECT_GT(subject.bookkeeping_in_memory(), kMiB);
    std::shuffle(blocks.begin(), blocks.end(), std::mt19937(1));
    for (const std::uint64_t block : blocks) subject.arena.free(block, 0);
    subject.release(true);
    EXPECT_LT(subject.bookkeeping_in_memory(), 64U << 10);
}

TEST(Arena, FindsTheOneHoleThatFitsWhenTheSpanIsFull) {
    Subject subject(1024 * kChunk);
    for (int count = 0; count < 1024; ++count) subject.allocate(kChunk);
    subject.arena.free(5 * kChunk, 0); // aligned to 8 chunks, and last in its list
    for (std::uint64_t chunk = 8; chunk < 1024; chunk += 2) {
        subject.release(true);
        subject.arena.free(chunk * kChunk, 0);
    }
    EXPECT_EQ(subject.allocate(kChunk, 8 * kChunk), 5 * kChunk);
}

} // namespace
} // namespace yasmin::runtime
