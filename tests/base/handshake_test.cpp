#include "base/handshake.hpp"

#include <gtest/gtest.h>

namespace yasmin {
namespace {

using enum Handshake::Role;

struct Exchange {
    explicit Exchange(std::string_view secret = "the secret", std::string_view context = "port 1",
                      std::string_view responders_secret = "the secret")
        : first(initiator, {secret, context, "alice", 3}),
          second(responder, {responders_secret, "port 1", "bob", 5}) {}

    /// Tells whether every step was accepted. One byte of the traffic may be changed on its way.
    bool run(std::size_t changed = -1) {
        for (Handshake* from : {&first, &second, &first}) {
            const std::size_t start = traffic.size();
            traffic += from->take_output();
            if (changed >= start && changed < traffic.size()) traffic[changed] ^= 1;
            if (!(from == &first ? second : first).step(traffic.substr(start))) return false;
        }
        return true;
    }

    Handshake first, second;
    std::string traffic;
};

TEST(Handshake, AuthenticatesBothIdentitiesWithoutSendingTheSecret) {
    Exchange exchange;
    ASSERT_TRUE(exchange.run());
    EXPECT_TRUE(exchange.first.authenticated() && exchange.second.authenticated());
    EXPECT_EQ(exchange.first.peer_identity(), "bob");
    EXPECT_EQ(exchange.second.peer_identity(), "alice");
    EXPECT_EQ(exchange.traffic.find("secret"), std::string::npos);
}

TEST(Handshake, TheInitiatorProvesNothingUnlessSecretAndContextMatch) {
    for (Exchange exchange :
         {Exchange("another"), Exchange("the secret", "port 2"), Exchange("", "port 1", "")}) {
        EXPECT_FALSE(exchange.run());
        EXPECT_FALSE(exchange.first.authenticated() || exchange.second.authenticated());
        EXPECT_EQ(exchange.first.take_output(), "");
    }
}

TEST(Handshake, RefusesAnyChangedByteAReplayAndAReflectedProof) {
    Exchange recorded;
    ASSERT_TRUE(recorded.run());
    const std::string_view traffic = recorded.traffic;
    for (std::size_t index = 0; index < traffic.size(); ++index) EXPECT_FALSE(Exchange().run(index)) << index;

    Exchange fresh;
    const std::size_t challenge_size = fresh.second.wanted();
    EXPECT_FALSE(fresh.first.step(traffic.substr(challenge_size, fresh.first.wanted())));
    ASSERT_TRUE(fresh.second.step(traffic.substr(0, challenge_size)));
    const std::string response = fresh.second.take_output();
    EXPECT_FALSE(fresh.second.step(traffic.substr(traffic.size() - Handshake::kProofSize)));
    EXPECT_FALSE(fresh.second.step(response.substr(response.size() - Handshake::kProofSize)));
}

} // namespace
} // namespace yasmin
