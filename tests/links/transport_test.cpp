#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "runtime/transport/packets/rma_engine.hpp"
#include "runtime/transport/tcp/bandwidth.hpp"
#include "runtime/transport/tcp/host_address.hpp"
#include "runtime/transport/tcp/sockets.hpp"
#include "runtime/transport/tcp/stalls.hpp"
#include "tests/links/random_puts.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

struct IgnoringReceiver : Receiver {
    void receive(Node, const Message&, Bytes) override {}
    void lost(Node, std::string_view) override {}
};

struct Side {
    explicit Side(std::size_t words = 1) : memory(words) {
        exposed[1] = std::as_writable_bytes(std::span(memory));
    }

    /// Packets that have left, and have not arrived yet.
    struct InFlight {
        PacketHeader header;
        std::vector<std::byte> messages;
    };

    void send_all() {
        while (const auto outgoing = engine.stream.next_outgoing()) {
            InFlight& copy = in_flight.emplace_back(InFlight{outgoing->header});
            if (const Stream::Packet* packet = outgoing->packet.get()) {
                copy.messages.assign(packet->buffer.bytes.get(), packet->buffer.bytes.get() + packet->used);
                copy.messages.insert(copy.messages.end(), packet->borrowed.begin(), packet->borrowed.end());
            }
        }
    }

    /// Any packet may overtake any other, as on several links, and may come twice.
    void deliver_one(Side& to, std::mt19937& random) {
        if (in_flight.empty()) return;
        const auto packet = in_flight.begin() + random() % in_flight.size();
        Bytes payload = packet->messages;
        const bool single = packet->header.flags & PacketHeader::kSingle;
        const Message message = single ? take<Message>(payload) : Message{};
        if (std::byte* place =
                single && random() % 4 ? to.engine.destination(packet->header, message) : nullptr) {
            copy_bytes(place, payload);
            to.engine.receive_in_place(packet->header, message);
        } else {
            to.engine.receive_packet(packet->header, packet->messages);
        }
        if (random() % 8 != 0) in_flight.erase(packet);
    }

    std::vector<std::uint64_t> memory;
    BufferPool pool;
    Exposed exposed;
    IgnoringReceiver receiver;
    RmaEngine engine{0, pool, exposed, receiver};
    std::vector<InFlight> in_flight;
};

TEST(Stream, OperationsTakeEffectOnceAndInOrderThoughLinksDie) {
    constexpr std::size_t kWords = 30000, kAdds = 200;
    std::vector<std::uint64_t> bulk(kWords - 1), overwritten(kWords - 1, 7);
    std::iota(bulk.begin(), bulk.end(), 1);
    for (unsigned seed = 1; seed <= 60; ++seed) {
        std::mt19937 random(seed);
        Side origin, target(kWords);
        std::vector<std::uint64_t> fetched(kAdds), read_back(bulk.size());
        Pending pending = 0;
        origin.engine.expect_links(1 + seed % 3);
        origin.engine.put({1, 8}, std::as_bytes(std::span(overwritten)));
        origin.engine.put({1, 8}, std::as_bytes(std::span(bulk)));
        origin.engine.get({1, 8}, std::as_writable_bytes(std::span(read_back)), &pending);
        for (std::size_t started = 0; started < kAdds || pending > 0;) {
            if (started < kAdds)
                origin.engine.atomic({1, 0}, {Atomic::Op::add, 8, 1}, &fetched[started++], &pending);
            for (auto [from, to] : {std::pair(&origin, &target), {&target, &origin}}) {
                if (random() % 2) from->send_all();
                if (random() % 4) from->deliver_one(*to, random);
                if (random() % 64) continue;
                from->in_flight.resize(random() % (from->in_flight.size() + 1));
                from->engine.stream.retransmit(nullptr);
            }
        }
        std::vector<std::uint64_t> expected(kAdds);
        std::iota(expected.begin(), expected.end(), 0);
        ASSERT_EQ(fetched, expected) << "seed " << seed;
        ASSERT_EQ(target.memory[0], kAdds) << "seed " << seed;
        ASSERT_EQ(read_back, bulk) << "seed " << seed;
    }
}

TEST(Stream, LoosePutsOvertakeEachOtherButNoFenceOrderedPutOrSharedByte) {
    unsigned overtaken = 0;
    for (unsigned seed = 1; seed <= 100; ++seed) {
        std::mt19937 random(seed);
        RandomPuts series(random);
        Side origin, target(RandomPuts::kWords);
        Pending pending = 0;
        origin.engine.expect_links(1 + seed % 3);
        for (const RandomPuts::Put& put : series.puts) {
            if (put.after_fence) origin.engine.fence();
            origin.engine.put(put.place(1), put.bytes(), put.order);
        }
        origin.engine.drain(pending);
        while (pending > 0 || !origin.in_flight.empty()) {
            for (auto [from, to] : {std::pair(&origin, &target), {&target, &origin}}) {
                from->send_all();
                from->deliver_one(*to, random);
            }
            ASSERT_TRUE(series.allow(target.memory)) << "seed " << seed;
            if (random() % 64 == 0) origin.engine.stream.retransmit(nullptr);
        }
        ASSERT_TRUE(target.memory == series.outcome()) << "seed " << seed;
        overtaken += series.were_overtaken;
    }
    EXPECT_GT(overtaken, 20U);
}

TEST(Stream, WordsInARowShareAMessageAndKeepTheirOrder) {
    constexpr std::size_t kWords = 64, kCount = 20000;
    std::mt19937 random(1);
    Side origin, target(kWords);
    std::vector<std::uint64_t> model(kWords), other(kWords), other_model(kWords);
    target.exposed[2] = std::as_writable_bytes(std::span(other));
    for (std::size_t done = 0; done < kCount;) {
        const Id segment = 1 + random() % 2;
        const std::uint32_t width = random() % 2 ? 4 : 8, op = random() % 6; // a load stands for a put
        for (std::size_t left = 1 + random() % 100; left > 0; --left, ++done) {
            const Place place{segment, random() % (8 * kWords / width) * width};
            const Atomic atomic{static_cast<Atomic::Op>(op), width, std::uint64_t{random()} * random()};
            void* word =
                reinterpret_cast<std::byte*>((segment == 1 ? model : other_model).data()) + place.offset;
            if (op == 0) {
                origin.engine.put(place, bytes_of(atomic.operand).first(width));
                copy_bytes(word, bytes_of(atomic.operand).first(width));
            } else {
                origin.engine.atomic(place, atomic, nullptr, nullptr);
                atomic.apply(word);
            }
        }
    }
    origin.send_all();
    EXPECT_LT(origin.engine.stream.backlog(), 17 * kCount);
    while (!origin.in_flight.empty()) origin.deliver_one(target, random);
    EXPECT_EQ(target.memory, model);
    EXPECT_EQ(other, other_model);
}

TEST(Stream, WhatIsKeptForResendingStaysBoundedWhenNothingComesBack) {
    Side origin, target;
    std::mt19937 random(1);
    const std::uint64_t word = 7;
    for (int i = 0; i < 5000; ++i) {
        origin.engine.put({1, 0}, bytes_of(word));
        origin.send_all();
        while (!origin.in_flight.empty()) origin.deliver_one(target, random);
        target.send_all();
        while (!target.in_flight.empty()) target.deliver_one(origin, random);
    }
    EXPECT_LT(origin.engine.stream.backlog(), 64U << 10);
}

TEST(Stream, AReplyCanBeSentAgainAfterItsSegmentIsGone) {
    Side origin, target(Endpoint::kMostCopied);
    std::iota(target.memory.begin(), target.memory.end(), 1);
    const std::vector<std::uint64_t> expected = target.memory;
    std::vector<std::uint64_t> fetched(expected.size());
    std::mt19937 random(1);
    origin.engine.get({1, 0}, std::as_writable_bytes(std::span(fetched)), nullptr);
    origin.send_all();
    origin.deliver_one(target, random);
    target.send_all();
    target.in_flight.clear();

    target.engine.stream.copy_borrowed_from(target.exposed[1]);
    std::fill(target.memory.begin(), target.memory.end(), 0);
    target.engine.stream.retransmit(nullptr);
    target.send_all();
    origin.engine.receive_packet(target.in_flight.at(0).header, target.in_flight.at(0).messages);
    EXPECT_EQ(fetched, expected);
}

TEST(RmaEngine, RefusesPlacesOutsideWhatIsExposed) {
    const std::uint64_t word = 7;
    for (const Place place : {Place{2, 0}, Place{1, 1}, Place{1, ~std::uint64_t{0} - 3}}) {
        Side origin, target;
        origin.engine.put(place, bytes_of(word));
        origin.send_all();
        EXPECT_THROW(target.engine.receive_packet(origin.in_flight[0].header, origin.in_flight[0].messages),
                     Error);
        EXPECT_EQ(target.memory[0], 0U);
    }
}

TEST(HostAddress, PathsLeaveOutAddressesThatBothHostsHave) {
    const std::string_view own = "docker0 10.77.9.1\neth0 10.77.0.1\n";
    const std::vector<Interface> paths = paths_between(own, "docker0 10.77.9.1\neth0 10.77.0.2 fd00::2\n");
    ASSERT_EQ(paths.size(), 2U);
    EXPECT_TRUE(paths[0].addresses.empty());
    EXPECT_EQ(paths[1].addresses, (std::vector<std::string_view>{"10.77.0.2", "fd00::2"}));
    EXPECT_EQ(interface_with(own, "10.77.0.1"), 1U);
    EXPECT_EQ(interface_with(own, "10.77.0.9"), 2U);
}

TEST(HostAddress, TheLoopbackIsEligibleOnlyByName) {
    EXPECT_TRUE(is_eligible("eth0", "") && is_eligible("lo", "eth1,lo"));
    EXPECT_FALSE(is_eligible("lo", "") || is_eligible("eth0", "eth1,lo"));
}

TEST(Ports, AreARangeOrOnePort) {
    EXPECT_EQ(parse_port_range("50000-50199").last, 50199);
    EXPECT_EQ(parse_port_range("50000 : 50199").first, 50000);
    EXPECT_EQ(parse_port_range("7000").last, 7000);
    for (const char* bad : {"0", "9-8", "1-65536", "a-b", "5-", "-5", "1-2-3"})
        EXPECT_THROW(parse_port_range(bad), Error) << bad;
}

/// Links of these bandwidths, in bytes per nanosecond, carry `count` large packets as the estimators direct.
/// Returns how long that takes, once each link has been measured with one packet.
Duration time_to_stripe(const std::vector<double>& speeds, int count) {
    constexpr std::size_t kSize = 256 << 10;
    std::vector<BandwidthEstimator> estimators(speeds.size());
    std::vector<const BandwidthEstimator*> pointers;
    std::vector<Time> free_at(speeds.size());
    std::vector<std::uint16_t> echoes(speeds.size());
    std::multimap<Time, std::size_t> arrivals;
    Time now{};
    const auto send = [&](std::size_t link) {
        estimators[link].note_sent(kSize, now);
        free_at[link] = std::max(free_at[link], now) + Duration(std::int64_t(kSize / speeds[link]));
        arrivals.emplace(free_at[link], link);
    };
    const auto await_echo = [&] {
        const auto arrival = arrivals.extract(arrivals.begin());
        estimators[arrival.mapped()].note_echo(++echoes[arrival.mapped()], now = arrival.key());
    };
    for (std::size_t link = 0; link < speeds.size(); ++link) {
        pointers.push_back(&estimators[link]);
        send(link);
        await_echo();
    }
    const Time start = now;
    while (count > 0 || !arrivals.empty()) {
        const auto link = count > 0 ? choose_for_bulk(pointers, kSize, 0, true) : std::nullopt;
        link ? send(*link) : await_echo();
        count -= link.has_value();
    }
    return now - start;
}

TEST(Striping, UsesEqualLinksEquallyAndNeverLosesByASlowOne) {
    for (const int count : {1, 2, 4, 11, 16, 100, 1000}) {
        const Duration alone = time_to_stripe({1.25}, count);
        EXPECT_EQ(time_to_stripe({1.25, 1.25}, count), alone / count * ((count + 1) / 2)) << count;
        for (const double slow : {0.00125, 0.125, 0.5}) EXPECT_LE(time_to_stripe({slow, 1.25}, count), alone);
    }
    EXPECT_LT(time_to_stripe({0.125, 1.25}, 1000), 0.93 * time_to_stripe({1.25}, 1000));
}

TEST(Striping, AMuchSlowerLinkGetsOnlyWhatIsPlacedAndOnlyBehindADeepQueue) {
    BandwidthEstimator slow, fast;
    for (auto [bandwidth, time] : {std::pair(&slow, 1000us), {&fast, 400us}}) {
        for (std::uint16_t echo = 1; !bandwidth->is_known(); ++echo) {
            EXPECT_TRUE(bandwidth->wants_probe(256 << 10));
            bandwidth->restart();
            bandwidth->note_sent(256 << 10, Time{});
            bandwidth->note_echo(echo, Time{} + time);
        }
    }
    const BandwidthEstimator* estimators[] = {&slow, &fast};
    fast.note_sent(2 << 20, Time{});
    EXPECT_EQ(choose_for_bulk(estimators, 64 << 10, 0, true), 1U);
    fast.note_sent(2 << 20, Time{});
    EXPECT_EQ(choose_for_bulk(estimators, 64 << 10, 0, true), 0U);
    EXPECT_EQ(choose_for_bulk(estimators, 64 << 10, 0, false), 1U);
}

TEST(Striping, SmallTrafficMovesOnlyToAClearlyLowerLatency) {
    EXPECT_EQ(choose_lowest_latency(std::vector<Duration>{14us, 6us}), 0U);
    EXPECT_EQ(choose_lowest_latency(std::vector<Duration>{120us, 25us, 22us}), 1U);
}

TEST(Watchdog, TellsADeadLinkFromAReaderThatHasStopped) {
    using enum Watchdog::Health;
    const Time start = Clock::now();
    const auto after = [&](Duration time, unsigned unanswered, Duration since_last_ack,
                           std::uint64_t acknowledged) {
        Watchdog watchdog;
        watchdog.update({true, true, 100}, start);
        return watchdog.update({true, true, acknowledged, unanswered, since_last_ack}, start + time);
    };
    EXPECT_EQ(after(50ms, 0, 50ms, 100), healthy);
    EXPECT_EQ(after(200ms, 1, 200ms, 100), suspect);
    EXPECT_EQ(after(2s, 3, 2s, 100), stalled);
    EXPECT_EQ(after(2s, 3, 2s, 101), healthy);
    EXPECT_EQ(after(60s, 0, 20s, 100), suspect); // its probes of a full window are answered
}

TEST(StallLog, WarnsOnceForEachPortAndNotWithoutEnd) {
    AddressTable address_table;
    for (int host = 0; host < 100; ++host)
        address_table.hosts.push_back({fmt::format("n{}", host), "a 1\nb 2\n"});
    StallLog log;
    EXPECT_EQ(log.warning_about({{1, 1}, {0, 1}}, address_table),
              "the link between n0 (b) and n1 (b) has stopped answering");
    EXPECT_EQ(log.warning_about({{0, 1}, {1, 1}}, address_table), "");
    EXPECT_EQ(log.warning_about({{2, 1}, {1, 1}}, address_table), "");
    int warnings = 1;
    for (std::uint32_t host = 0; host < 100; host += 2)
        warnings += !log.warning_about({{host, 0}, {host + 1, 0}}, address_table).empty();
    EXPECT_EQ(warnings, 8);
}

} // namespace
} // namespace yasmin::runtime::transport::tcp
