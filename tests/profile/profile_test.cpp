#include <gmock/gmock.h>

#include "profiler/record/aggregator.hpp"
#include "profiler/report/report.hpp"
#include "runtime/ipc/control_block.hpp"

namespace yasmin::profile {
namespace {

using namespace std::chrono_literals;

/// Each rank has a host of its own, and ran for a second.
Profile job_of(Rank size) {
    Profile profile{.page_size = 4096};
    for (Rank rank = 0; rank < size; ++rank) {
        profile.host_of.push_back(rank);
        profile.hosts[rank] = {"node", Outcome::finished};
        profile.ranks[rank].seconds = 1;
    }
    return profile;
}

std::vector<Finding::Kind> kinds_in(const Profile& profile) {
    std::vector<Finding::Kind> kinds;
    for (const Finding& finding : analyse(profile).findings) kinds.push_back(finding.kind);
    return kinds;
}

TEST(Sharing, IsFalseOnlyIfNoHostUsesWhatAnotherWrites) {
    struct User {
        std::uint32_t faults_at;
        bool writes;
        std::vector<std::size_t> changes;
    };
    struct Case {
        const char* what;
        std::vector<User> users;
        Sharing expected;
    };
    const Case cases[] = {
        {"neighbouring chars", {{0, true, {0}}, {1, true, {1}}}, Sharing::false_sharing},
        {"neighbouring ints", {{0, true, {0, 1}}, {4, true, {4, 5}}}, Sharing::false_sharing},
        {"a constant beside a counter", {{0, false, {}}, {8, true, {8}}}, Sharing::false_sharing},
        {"one counter", {{16, true, {16}}, {16, true, {16}}}, Sharing::true_sharing},
        {"a flag after data", {{0, true, {0, 800}}, {800, false, {}}}, Sharing::true_sharing},
        {"a double whose low bytes stay", {{0, true, {14, 15}}, {8, false, {}}}, Sharing::true_sharing},
        {"own word, then a counter", {{0, true, {0, 64}}, {8, true, {8, 64}}}, Sharing::true_sharing},
        {"a writer whose changes were not seen", {{0, true, {}}, {800, false, {}}}, Sharing::unknown},
        {"readers only", {{0, false, {}}, {0, false, {}}}, Sharing::none},
        {"one host", {{0, true, {0}}}, Sharing::none},
    };
    for (const Case& one : cases) {
        Profile profile = job_of(2);
        for (Host host = 0; host < one.users.size(); ++host) {
            const User& user = one.users[host];
            Aggregator aggregator(job_of(2), host, Time());
            for (int fault = 0; fault < 100; ++fault)
                aggregator.add_fault(host, {true, user.writes, 0, 0, {7, user.faults_at}}, 1);
            PageChange change{{7, 0}};
            for (const std::size_t byte : user.changes) change.parts[byte / 8] |= 1 << byte % 8;
            if (!user.changes.empty()) aggregator.add(change);
            profile.merge(decode(encode(aggregator.profile())));
        }
        EXPECT_EQ(analyse(profile).pages.at(0).sharing, one.expected) << one.what;
    }
}

TEST(Imbalance, IsNotWhatOtherWaitsOrTheCallsOwnCostExplain) {
    struct Case {
        const char* what;
        double calls, waits[2], faults_of_second;
        bool expected;
    };
    const Case cases[] = {
        {"one is late", 10, {0.6, 0}, 0, true},
        {"one is late from faults", 10, {0.6, 0}, 0.55, false},
        {"they are late in turn", 10, {0.4, 0.4}, 0, true},
        {"many quick barriers", 100000, {0.9, 0.9}, 0, false},
        {"a little", 10, {0.1, 0}, 0, false},
    };
    for (const Case& one : cases) {
        Profile profile = job_of(2);
        for (Rank rank = 0; rank < 2; ++rank) {
            profile.lines[{1, Activity::collective, runtime::kWorldId, rank}] =
                profile.ranks[rank].total(Activity::collective) = {one.calls, 0, one.waits[rank]};
        }
        profile.ranks[1].total(Activity::read_fault).seconds = one.faults_of_second;
        EXPECT_EQ(kinds_in(profile), std::vector(one.expected, Finding::Kind::imbalance)) << one.what;
    }
}

TEST(FarData, IsNotAnExchangeOrATableThatAllRead) {
    const auto is_far = [](std::initializer_list<std::pair<Rank, Rank>> users_and_homes) {
        Profile profile = job_of(3);
        for (const auto& [user, home] : users_and_homes)
            profile.uses[{7, home, user}] = {{1000, 4096e3, 0.5}, 0, 999};
        return kinds_in(profile) == std::vector{Finding::Kind::far_data};
    };
    EXPECT_TRUE(is_far({{1, 0}}));
    EXPECT_TRUE(is_far({{0, 0}, {1, 0}})) << "filled by its home";
    EXPECT_TRUE(is_far({{0, 1}, {1, 0}})) << "each works on the other's";
    EXPECT_FALSE(is_far({{0, 0}, {1, 1}, {0, 1}, {1, 0}}));
    EXPECT_FALSE(is_far({{0, 0}, {1, 0}, {2, 0}}));
}

TEST(Aggregator, StaysSmallOverAWeekAndKeepsTheCostliest) {
    Aggregator aggregator(job_of(2), 0, Time());
    for (std::uint64_t step = 0; step < 90'000; ++step) {
        const Time now = Time() + 7s * step;
        const std::uint64_t draw = runtime::mix(1, step);
        const Place place{step % 3 ? 7 : 100 + step, step % 100 == 1 ? 0 : draw >> 24};
        aggregator.add_fault(0, {true, true, 0, 1, place, 0, now, 30us}, draw % 1000 + 1);
        aggregator.add(0, {Activity::lock, 1, place, 0, now, Duration(draw % 100'000)}, draw % 1000 + 1);
        aggregator.add(NewSegment{place.segment}, 0);
        if (step % 10'000 == 0) aggregator.flush();
    }
    aggregator.flush();
    EXPECT_LT(encode(aggregator.profile()).size(), 5U << 20);
    EXPECT_EQ(aggregator.profile().pages.at({7, 0, 0}).cost.count, 600);
    EXPECT_EQ(aggregator.profile().heat.at(7).cost.count, 60'000);
    EXPECT_LT(make_report(aggregator.profile()).page.size(), 2U << 20);
}

TEST(Report, NamesTheRanksOfHostsThatDidNotReport) {
    Profile profile = job_of(3);
    profile.hosts.erase(2), profile.ranks.erase(2);
    profile.hosts[0].outcome = Outcome::ended_early;
    profile.hosts[1].outcome = Outcome::running;
    EXPECT_THAT(make_report(profile).summary,
                testing::AllOf(testing::HasSubstr("No record has come from rank 2"),
                               testing::HasSubstr("Only an interim record has come from rank 1")));
}

} // namespace
} // namespace yasmin::profile
