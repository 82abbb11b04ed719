#include "launcher/agent/signal_merger.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>

namespace yasmin::agent {
namespace {

using namespace std::chrono_literals;
using enum SignalMerger::Route;
using Deliveries = std::vector<SignalMerger::Delivery>;

struct Copy {
    std::chrono::milliseconds time;
    int signal;
    SignalMerger::Route route;
};

Deliveries outcome(const std::vector<Copy>& copies) {
    SignalMerger merger;
    Deliveries all;
    const auto run_until = [&](std::chrono::milliseconds end) {
        for (auto due = merger.next_due(); due && *due < end; due = merger.next_due())
            std::ranges::copy(merger.take_due(*due), std::back_inserter(all));
    };
    for (const Copy& copy : copies) {
        run_until(copy.time);
        merger.add(copy.signal, copy.route, copy.time);
    }
    run_until(24h);
    return all;
}

TEST(SignalMerger, TheRoutesDecideWhoGetsASignal) {
    EXPECT_EQ(outcome({{0ms, SIGUSR1, kReaper}}), (Deliveries{{SIGUSR1, kReaper}}));
    EXPECT_EQ(outcome({{0ms, SIGUSR1, kAgent}}), (Deliveries{{SIGUSR1, kAgent}}));
    EXPECT_EQ(outcome({{0ms, SIGUSR1, kYrun}}), (Deliveries{{SIGUSR1, kYrun}}));
}

TEST(SignalMerger, WhatEveryProcessGotIsNotPassedOnInAnyOrder) {
    std::array routes{kReaper, kAgent, kYrun};
    do {
        EXPECT_EQ(
            outcome({{0ms, SIGTERM, routes[0]}, {100ms, SIGTERM, routes[1]}, {200ms, SIGTERM, routes[2]}}),
            Deliveries{});
    } while (std::ranges::next_permutation(routes).found);
}

TEST(SignalMerger, ACopyFromYrunAddsNothingWhetherEarlyOrLate) {
    for (const auto lag : {10ms, 900ms, 2500ms}) {
        EXPECT_EQ(outcome({{0ms, SIGTERM, kAgent}, {lag, SIGTERM, kYrun}}).size(), 1U);
        EXPECT_EQ(outcome({{0ms, SIGTERM, kYrun}, {lag, SIGTERM, kAgent}}).size(), 1U);
    }
}

TEST(SignalMerger, SeparateSignalsStaySeparate) {
    EXPECT_EQ(outcome({{0ms, SIGUSR1, kReaper}, {1ms, SIGUSR1, kReaper}}).size(), 2U);
    EXPECT_EQ(outcome({{0ms, SIGUSR1, kReaper}, {1ms, SIGUSR2, kAgent}}).size(), 2U);
    EXPECT_EQ(outcome({{0ms, SIGUSR1, kAgent}, {10s, SIGUSR1, kYrun}}).size(), 2U);
}

TEST(SignalMerger, NoStopOutlastsAResume) {
    EXPECT_EQ(outcome({{0ms, SIGTSTP, kYrun}, {1ms, SIGCONT, kAgent}, {2ms, SIGCONT, kReaper}}),
              Deliveries{});
    EXPECT_EQ(
        outcome(
            {{0ms, SIGCONT, kAgent}, {1ms, SIGCONT, kReaper}, {2ms, SIGTSTP, kYrun}, {2s, SIGCONT, kYrun}}),
        (Deliveries{{SIGTSTP, kYrun}, {SIGCONT, kAgent}}));
}

} // namespace
} // namespace yasmin::agent
