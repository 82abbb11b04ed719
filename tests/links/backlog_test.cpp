// Endpoint::backlog over both back ends, between two endpoints on the loopback interface.
#include <gtest/gtest.h>

#include "runtime/support/poller.hpp"
#include "runtime/transport/ofi/ofi_endpoint.hpp"

namespace yasmin::runtime::transport {
namespace {

struct Counter : Receiver {
    void receive(Node, const Message&, Bytes) override { ++messages; }
    void lost(Node, std::string_view reason) override { fail("lost: {}", reason); }

    std::size_t messages = 0;
};

std::unique_ptr<Endpoint> open_on(std::string_view back_end, Node node) {
    if (back_end == "tcp") return std::make_unique<tcp::TcpEndpoint>(node);
    setenv("FI_PROVIDER", "tcp;ofi_rxm", false);
    return std::make_unique<ofi::OfiEndpoint>(node, ofi::find_provider({.devices = "lo"}));
}

struct Backlog : testing::TestWithParam<const char*> {};

TEST_P(Backlog, GrowsWhileThePeerDoesNotPollAndShrinksForASenderThatSleepsOnItsDescriptor) {
    constexpr std::size_t kMessages = 64, kSize = 60 << 10;
    const auto sender = open_on(GetParam(), 0), target = open_on(GetParam(), 1);
    const AddressTable table{.hosts = {{"here"}},
                             .nodes = {{0, sender->address()}, {0, target->address()}, {}}};
    Counter receiver;
    sender->join(table, receiver);
    target->join(table, receiver);
    EXPECT_EQ(sender->backlog(1), 0U);

    const std::vector<std::byte> payload(kSize);
    for (std::size_t sent = 1; sent <= kMessages; ++sent) {
        sender->send(1, {.kind = 1}, payload);
        ASSERT_EQ(sender->backlog(1), sent * (sizeof(Message) + kSize));
    }
    sender->poll();
    EXPECT_GE(sender->backlog(1), kMessages * kSize);
    EXPECT_EQ(sender->backlog(2), 0U);

    while (sender->backlog(1) > 0) {
        target->poll();
        if (await_readable(sender->descriptor(), Clock::now() + 100us)) sender->poll();
    }
    EXPECT_EQ(receiver.messages, kMessages);
}

INSTANTIATE_TEST_SUITE_P(, Backlog, testing::Values("tcp", "ofi"));

} // namespace
} // namespace yasmin::runtime::transport
