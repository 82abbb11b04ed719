#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "runtime/transport/tcp/conversation.hpp"
#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::tcp {
namespace {

struct Deaf : Receiver {
    void receive(Node, const Message&, Bytes) override {}
    void lost(Node, std::string_view) override {}
};

struct Side {
    explicit Side(std::size_t words = 1) : memory(words) {
        exposed[1] = std::as_writable_bytes(std::span(memory));
    }

    /// Packets that have left, and have not arrived yet.
    struct Flying {
        PacketHeader header;
        std::vector<std::byte> messages;
    };

    void send_all() {
        while (const auto departure = talk.stream.next_departure()) {
            Flying& copy = flying.emplace_back(Flying{departure->header});
            if (const Stream::Packet* packet = departure->packet.get()) {
                copy.messages.assign(packet->buffer.bytes.get(), packet->buffer.bytes.get() + packet->used);
                copy.messages.insert(copy.messages.end(), packet->borrowed.begin(), packet->borrowed.end());
            }
        }
    }

    /// Any packet may overtake any other, as on several links, and may come twice.
    void deliver_one(Side& to, std::mt19937& random) {
        if (flying.empty()) return;
        const auto packet = flying.begin() + random() % flying.size();
        to.talk.arrive(packet->header, packet->messages);
        if (random() % 8 != 0) flying.erase(packet);
    }

    std::vector<std::uint64_t> memory;
    BufferPool pool;
    Exposed exposed;
    Deaf receiver;
    Conversation talk{0, pool, exposed, receiver};
    std::vector<Flying> flying;
};

TEST(Stream, OperationsTakeEffectOnceAndInOrderThoughLinksDie) {
    constexpr std::size_t kWords = 5000, kAdds = 200;
    std::vector<std::uint64_t> bulk(kWords - 1);
    std::iota(bulk.begin(), bulk.end(), 1);
    for (unsigned seed = 1; seed <= 100; ++seed) {
        std::mt19937 random(seed);
        Side origin, target(kWords);
        std::vector<std::uint64_t> fetched(kAdds), read_back(bulk.size());
        Pending pending = 0;
        origin.talk.put({1, 8}, std::as_bytes(std::span(bulk)));
        origin.talk.get({1, 8}, std::as_writable_bytes(std::span(read_back)), &pending);
        for (std::size_t started = 0; started < kAdds || pending > 0;) {
            if (started < kAdds)
                origin.talk.atomic({1, 0}, {Atomic::Op::add, 8, 1}, &fetched[started++], &pending);
            for (auto [from, to] : {std::pair(&origin, &target), {&target, &origin}}) {
                if (random() % 2) from->send_all();
                if (random() % 4) from->deliver_one(*to, random);
                if (random() % 64) continue;
                from->flying.resize(random() % (from->flying.size() + 1));
                from->talk.stream.rewind();
            }
        }
        std::vector<std::uint64_t> expected(kAdds);
        std::iota(expected.begin(), expected.end(), 0);
        ASSERT_EQ(fetched, expected) << "seed " << seed;
        ASSERT_EQ(target.memory[0], kAdds) << "seed " << seed;
        ASSERT_EQ(read_back, bulk) << "seed " << seed;
    }
}

TEST(Stream, WhatIsKeptForResendingStaysBoundedWhenNothingComesBack) {
    Side origin, target;
    std::mt19937 random(1);
    const std::uint64_t word = 7;
    for (int i = 0; i < 5000; ++i) {
        origin.talk.put({1, 0}, bytes_of(word));
        origin.send_all();
        while (!origin.flying.empty()) origin.deliver_one(target, random);
        target.send_all();
        while (!target.flying.empty()) target.deliver_one(origin, random);
    }
    EXPECT_LT(origin.talk.stream.backlog(), 64U << 10);
}

TEST(Conversation, RefusesPlacesOutsideWhatIsExposed) {
    const std::uint64_t word = 7;
    for (const Place place : {Place{2, 0}, Place{1, 1}, Place{1, ~std::uint64_t{0} - 3}}) {
        Side origin, target;
        origin.talk.put(place, bytes_of(word));
        origin.send_all();
        EXPECT_THROW(target.talk.arrive(origin.flying[0].header, origin.flying[0].messages), Error);
        EXPECT_EQ(target.memory[0], 0U);
    }
}

/// Passes output back and forth, and tells whether both sides end up satisfied.
bool shake(Handshake& dialler, Handshake& listener, std::string& transcript) {
    for (Handshake* from : {&dialler, &listener, &dialler}) {
        Handshake& to = from == &dialler ? listener : dialler;
        const std::string bytes = from->take_output();
        transcript += bytes;
        if (bytes.size() != to.wanted() || !to.step(bytes_at(bytes.data(), bytes.size()))) return false;
    }
    return dialler.wanted() == 0 && listener.wanted() == 0;
}

TEST(Handshake, NeedsTheSecretAndTheRightNodeAndCannotBeReplayed) {
    Secret secret, other{};
    secret.fill('s');
    const auto attempt = [&](const Secret& known, Node to, std::string& transcript) {
        Handshake dialler(known, Greeting{.from = 1, .to = to}), listener(secret, Node{2});
        return shake(dialler, listener, transcript);
    };
    std::string good, bad;
    EXPECT_TRUE(attempt(secret, 2, good));
    EXPECT_EQ(good.find("ssssssss"), std::string::npos);
    EXPECT_FALSE(attempt(other, 2, bad));
    EXPECT_FALSE(attempt(secret, 3, bad));

    Handshake listener(secret, Node{2});
    ASSERT_TRUE(listener.step(bytes_at(good.data(), sizeof(Greeting))));
    EXPECT_FALSE(listener.step(bytes_at(good.data(), good.size()).last(sizeof(Proof))));
}

TEST(Paths, LeaveOutAddressesThatBothHostsHave) {
    EXPECT_EQ(paths_between("10.77.0.1 10.77.9.1 ", "10.77.9.1 10.77.0.2 fd00::2 "),
              (std::vector<std::string>{"10.77.0.2", "fd00::2"}));
}

} // namespace
} // namespace yasmin::runtime::tcp
