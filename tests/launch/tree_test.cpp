#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/launch/simulated_tree.hpp"

namespace yasmin::tree {
namespace {

using namespace protocol;

/// Counts what reaches yrun.
struct Job : SimulatedTree {
    explicit Job(unsigned seed) : SimulatedTree(seed) {
        at_root = [this](const Up& message) {
            ++counts[message.index()];
            if (const auto* output = std::get_if<Output>(&message)) {
                EXPECT_EQ(output->time.count(), blocks_to_print - printed[output->global_rank]++)
                    << "out of order";
                output_bytes += output->bytes.size();
            } else if (std::holds_alternative<Idle>(message)) {
                blocks_when_idle = count<Output>();
            } else {
                last = message;
            }
        };
    }

    template <class Message>
    int count() {
        return counts[Up(Message{}).index()];
    }
    void send(const Down& message) {
        root().send(message);
        run();
    }
    void start(int hosts, int fanout) {
        launch(hosts, fanout);
        run();
        ASSERT_EQ(count<Ready>(), hosts);
        send(Start{});
    }

    std::map<std::size_t, int> counts;
    std::map<int, int> printed;
    std::size_t output_bytes = 0;
    int blocks_when_idle = -1;
    Up last;
};

TEST(Tree, RunsAJobOnTenThousandHostsWithFewConnectionsAndLittleWorkForEachProcess) {
    constexpr int kHosts = 10'000;
    Job job(1);
    job.block = "a line\n";
    job.blocks_to_print = 1;
    std::size_t all_before = 0, root_before = 0;
    const auto phase = [&](const char* name, std::size_t most_per_host) {
        const std::size_t all = job.messages - std::exchange(all_before, job.messages);
        const std::size_t root = job.nodes[0].messages - std::exchange(root_before, job.nodes[0].messages);
        fmt::print("{:<20} {:>6} messages, {:>6} of them at yrun\n", name, all, root);
        EXPECT_LE(all, most_per_host * kHosts) << name;
        EXPECT_LE(root, kHosts + 2 * kDefaultFanout) << name;
    };

    job.launch(kHosts, kDefaultFanout);
    job.run();
    EXPECT_EQ(job.count<Ready>(), kHosts);
    phase("launch", 5);
    job.send(Start{});
    EXPECT_EQ(job.count<Output>(), kHosts);
    phase("start, a line each", 5);
    for (const auto& [host, agent] : job.agents) job.send_up(*agent, Service{host, "arrived"});
    job.run();
    job.send(Service{kEveryHost, "released"});
    EXPECT_EQ(job.count<Service>(), kHosts);
    EXPECT_TRUE(std::all_of(job.agents.begin(), job.agents.end(),
                            [](auto& agent) { return agent.second->received.size() == 1; }));
    phase("fence", 5);
    job.tick();
    phase("heartbeat", 3);
    job.send(End{});
    EXPECT_EQ(job.count<Exits>(), kHosts);
    EXPECT_TRUE(job.root().idle());
    phase("teardown", 6);

    std::size_t connections = 0, relays = 0;
    long relay_memory = 0;
    int depth = 0;
    for (const auto& node : job.nodes) {
        connections = std::max(connections, node.children.size());
        depth = std::max(depth, node.depth);
        relays += node.relay != nullptr;
        if (node.relay) relay_memory = std::max(relay_memory, node.memory);
    }
    fmt::print(
        "{} relays, {} logins deep, {} children at most; the tree takes {} kB in yrun, {} kB in a relay\n",
        relays, depth, connections, job.nodes[0].memory / 1000, relay_memory / 1000);
    EXPECT_LE(connections, kDefaultFanout + 1);
    EXPECT_EQ(depth, 3);
}

TEST(Tree, AParentLogsInWhereARelayCannot) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        Job job(seed);
        job.can_log_in = [seed](int from, int to) {
            return from < 0 || (seed > 0 && (from + to + seed) % 3 != 0);
        };
        job.blocks_to_print = 1;
        job.start(60, 3);
        job.send(Service{59, "for one"});
        job.send(End{});
        EXPECT_EQ(job.count<Unreachable>(), 0);
        EXPECT_EQ(job.agents.at(59)->received.size(), 1);
        EXPECT_EQ(job.blocks_when_idle, 60);
    }
}

TEST(Tree, HostsAddedToARunningJobGetWhatIsSentToThemAtOnce) {
    Job job(1);
    job.can_log_in = [](int from, int) { return from < 0; };
    job.start(2, 2);
    std::vector<Member> newcomers;
    for (int host = 2; host < 9; ++host) newcomers.push_back({host, {std::to_string(host)}});
    job.root().add_directly(newcomers);
    job.send(Spawn{.host = 8});
    EXPECT_EQ(job.agents.at(8)->received.size(), 1);
}

TEST(Tree, AHostThatNobodyReachesIsReportedOnceAndTheJobStillEnds) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        Job job(seed);
        std::string named;
        job.can_log_in = [seed](int, int to) { return to != static_cast<int>(seed); };
        job.at_root = [&](const Up& message) {
            if (!std::holds_alternative<Unreachable>(message)) return;
            named += std::get<Unreachable>(message).members[0].destination.host;
            job.root().send(End{});
        };
        job.launch(40, 3);
        job.run();
        EXPECT_EQ(named, std::to_string(seed));
        EXPECT_TRUE(job.root().idle());
    }
}

TEST(Tree, HostsBehindOnesThatAreDownMissNothingThatWasSentMeanwhile) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        Job job(seed);
        const auto is_down = [seed](int host) { return (host + seed) % 5 < 2; };
        std::multiset<int> named;
        job.keep_going = true;
        job.can_log_in = [&](int from, int to) { return !is_down(to) && (from < 0 || (from + to) % 3 != 0); };
        job.at_root = [&](const Up& message) {
            const auto* report = std::get_if<Unreachable>(&message);
            if (!report) return;
            named.insert(report->members[0].host);
            job.root().add({report->members.begin() + 1, report->members.end()});
        };
        job.launch(60, 3);
        job.root().send(Start{});
        job.root().send(Input{kEveryHost, "for all"});
        for (int host = 0; host < 60; ++host) job.root().send(Service{host, "for one"});
        if (seed % 2) job.root().tick(); // no relay is reached yet
        job.run();
        for (int host = 0; host < 60; ++host) {
            ASSERT_EQ(named.count(host), is_down(host)) << seed;
            if (is_down(host)) continue;
            ASSERT_TRUE(job.agents.at(host)->started) << seed;
            ASSERT_EQ(job.agents.at(host)->received.size(), 2) << seed;
        }
        job.send(End{});
        EXPECT_TRUE(job.root().idle());
    }
}

TEST(Tree, HeldOutputIsBoundedLetsExitsPassAndArrivesBeforeIdle) {
    for (unsigned seed = 0; seed < 3; ++seed) {
        Job job(seed);
        job.blocks_to_print = 100;
        job.launch(12, 2);
        job.run();
        job.root().pause_output(true);
        job.send(Start{});
        job.send(End{});
        EXPECT_LT(job.output_bytes, 3 << 20);
        EXPECT_EQ(job.count<Exits>(), 12);
        EXPECT_FALSE(job.root().idle());
        job.root().pause_output(false);
        job.run();
        EXPECT_EQ(job.blocks_when_idle, 1200);
    }
}

TEST(Tree, ASilentRelayIsLostWithTheHostsBehindItButNotWhileSuspended) {
    Job job(1);
    job.start(8, 2);
    job.send(Suspend{});
    EXPECT_EQ(job.count<Suspended>(), 1);
    job.nodes[0].children.at(1)->cut = true;
    for (int tick = 0; tick < 3 * kMaxSilentTicks; ++tick) job.tick();
    job.send(Suspend{false});
    for (int tick = 0; tick < kMaxSilentTicks; ++tick) job.tick();
    EXPECT_EQ(job.count<Lost>(), 0);
    job.tick();
    ASSERT_EQ(job.count<Lost>(), 1);
    const Lost lost = std::get<Lost>(job.last);
    EXPECT_EQ(lost.host, 4);
    EXPECT_EQ(std::set(lost.hosts.begin(), lost.hosts.end()), std::set({4, 5, 6, 7}));
}

TEST(Tree, TheSlowestReaderSetsThePaceOfInput) {
    Job job(1);
    job.start(4, 2);
    job.send(Input{kEveryHost, "one"});
    job.send(Input{kEveryHost, "two"});
    const auto take = [&](int host, InputTaken taken) {
        job.send_up(*job.agents.at(host), taken);
        job.run();
    };
    for (const int host : {0, 1, 2}) take(host, {2});
    EXPECT_EQ(job.count<InputTaken>(), 0);
    take(3, {1});
    EXPECT_EQ(std::get<InputTaken>(job.last).blocks, 1);
    take(3, {1, true});
    EXPECT_EQ(job.count<InputTaken>(), 2);
    EXPECT_FALSE(std::get<InputTaken>(job.last).closed);
}

TEST(Tree, ADeadBootedAgentGivesWayToALoginThatMissesNothing) {
    Job job(1);
    job.blocks_to_print = 1;
    job.launch(6, 2, LaunchMethod::kPersistent);
    job.send(Start{});
    EXPECT_EQ(job.count<Lost>(), 0);
    EXPECT_EQ(job.count<Ready>(), 6);
    EXPECT_EQ(job.count<Output>(), 6);
}

} // namespace
} // namespace yasmin::tree
