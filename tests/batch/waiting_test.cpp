#include "launcher/submit/waiting.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace yasmin::submit {
namespace {

using namespace std::chrono_literals;

std::chrono::milliseconds now;
std::vector<long> polls; // in seconds

/// CCS's own pauses, on a clock that only sleeping moves.
JobState wait_with(JobState (*query)(const std::string&), std::optional<int> (*record)(const std::string&)) {
    now = {};
    polls.clear();
    BatchSystem system = kCcsBatch;
    system.query = query;
    system.recorded_status = record;
    return wait_for(system, "1", [](std::chrono::milliseconds time) { now += time; });
}

TEST(Waiting, AsksCcsEveryFiveMinutesYetSeesTheEndAtOnce) {
    const JobState state =
        wait_with([](const std::string&) { return polls.push_back(now / 1s), JobState{}; },
                  [](const std::string&) { return now < 1000s ? std::nullopt : std::optional(3); });
    EXPECT_EQ(state.status, 3);
    EXPECT_EQ(polls, (std::vector<long>{300, 600, 900}));
    EXPECT_LE(now, 1002s);
}

TEST(Waiting, OutlastsAShortOutageButNotALongOne) {
    const auto recovers = [](const std::string&) {
        if (now < 900s) fail("down");
        return JobState{"STOPPED", 125};
    };
    EXPECT_EQ(wait_with(recovers, nullptr).status, 125);
    EXPECT_THROW(wait_with([](const std::string&) -> JobState { fail("down"); }, nullptr), Error);
}

TEST(Waiting, RemembersAFailedPartThatTheManagerForgets) {
    const auto forgets = [](const std::string&) {
        if (now > 900s) return JobState{"COMPLETED", 0};
        return JobState{.words = "RUNNING", .failed_words = "FAILED", .failed_status = now < 600s ? 3 : 0};
    };
    const JobState state = wait_with(forgets, nullptr);
    EXPECT_EQ(state.status, 3);
    EXPECT_EQ(state.words, "FAILED");
}

} // namespace
} // namespace yasmin::submit
