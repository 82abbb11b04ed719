#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "runtime/collectives/signature.hpp"
#include "runtime/posts/outbox.hpp"
#include "runtime/posts/termination.hpp"

namespace yasmin::runtime {
namespace {

using Call = std::pair<int, std::string>;
std::vector<Call> calls_run;

template <int kWhich>
void record(const void* argument, std::size_t size) {
    calls_run.emplace_back(kWhich, std::string(static_cast<const char*>(argument), size));
}
constexpr PostedFunction kFunctions[] = {record<0>, record<1>};

TEST(Outbox, GivesEveryCallOnceAndInOrderWhileAnotherThreadTakes) {
    Outbox outbox(1, 512);
    transport::BufferPool pool;
    std::mutex latch;
    const auto take = [&] {
        if (outbox.has_calls(0))
            run_calls(outbox.take(0, pool).bytes(), [](FunctionId id) { return kFunctions[id.offset]; });
    };
    std::jthread taker([&](const std::stop_token& token) {
        for (; !token.stop_requested(); std::this_thread::yield()) {
            const std::scoped_lock guard(latch);
            take();
        }
    });
    std::mt19937 random(1);
    std::vector<Call> posted;
    for (std::uint32_t step = 0, which = 0, size = 0; step < 50000; ++step) {
        if (random() % 5 == 0) which = random() % 2, size = random() % 40;
        posted.emplace_back(which, std::string(size, static_cast<char>(step)));
        const Bytes argument = std::as_bytes(std::span(posted.back().second));
        const auto start_run = [&] { return outbox.start_run(0, kFunctions[which], {0, which}, argument); };
        const bool fits = outbox.continue_run(0, kFunctions[which], argument) || start_run();
        if (fits && random() % 7 != 0) continue;
        const std::scoped_lock guard(latch);
        take();
        if (fits) continue;
        outbox.clear(0);
        ASSERT_TRUE(start_run());
    }
    taker = {};
    take();
    EXPECT_TRUE(calls_run == posted);
}

TEST(Outbox, LikeCallsTakeOnlyTheirArguments) {
    Outbox outbox(1, 4096);
    transport::BufferPool pool;
    const std::uint64_t word = 0;
    outbox.start_run(0, kFunctions[0], {}, bytes_of(word));
    for (int i = 1; i < 100; ++i) ASSERT_TRUE(outbox.continue_run(0, kFunctions[0], bytes_of(word)));
    EXPECT_EQ(outbox.take(0, pool).size, sizeof(RunHeader) + 100 * sizeof word);
}

/// Batches run, and post others, at any time between the ranks' readings.
TEST(PostTermination, EndsSoonAfterTheLastBatchAndNeverBefore) {
    for (unsigned seed = 0; seed < 5000; ++seed) {
        std::mt19937 random(seed);
        std::vector<PostCounts> ranks(1 + random() % 4);
        std::vector<bool> in_flight; // whether each is nested
        const auto send = [&](PostCounts& rank, bool is_nested) {
            ++rank.of[is_nested ? PostCounts::nested_sent : PostCounts::direct_sent];
            in_flight.push_back(is_nested);
        };
        for (unsigned left = 1 + random() % 3; left > 0; --left) send(ranks[random() % ranks.size()], false);
        const auto run_some = [&] {
            while (!in_flight.empty() && random() % 2) {
                const auto batch = in_flight.begin() + static_cast<long>(random() % in_flight.size());
                PostCounts& rank = ranks[random() % ranks.size()];
                ++rank.of[*batch ? PostCounts::nested_run : PostCounts::direct_run];
                in_flight.erase(batch);
                for (unsigned left = random() % 5 / 2; left > 0; --left) send(rank, true);
            }
        };
        PostTermination termination;
        for (int idle_waves = 0;;) {
            ASSERT_LE(idle_waves += in_flight.empty(), 2) << "seed " << seed;
            PostCounts wave;
            for (const PostCounts& rank : ranks) {
                run_some();
                for (std::size_t i = 0; i < wave.of.size(); ++i) wave.of[i] += rank.of[i];
            }
            if (termination.is_over_after(wave)) break;
        }
        ASSERT_TRUE(in_flight.empty()) << "seed " << seed;
    }
}

TEST(Signature, MembersNeedNotAgreeOnHavingPosts) {
    const Signature barrier = Signature::exactly(Signature::Call::barrier);
    EXPECT_EQ(barrier.merged_with(barrier.with_posts(true)), barrier.with_posts(true));
    EXPECT_FALSE(barrier.with_posts(true).merged_with(Signature::exactly(Signature::Call::reduce)).agreed());
}

} // namespace
} // namespace yasmin::runtime
