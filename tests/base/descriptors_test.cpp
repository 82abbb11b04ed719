#include <gtest/gtest.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/framing.hpp"
#include "base/mapping.hpp"
#include "base/unix_socket.hpp"

namespace yasmin {

TEST(Descriptors, MemoryPassedOverASocketIsShared) {
    const Fd file = make_memory_file("test", 4096);
    const auto [near, far] = make_socket_pair();
    const int sent[] = {file.get()};
    ASSERT_TRUE(send_with_fds(near.get(), "x", sent));

    char byte = 0;
    std::vector<Fd> received;
    ASSERT_EQ(receive_with_fds(far.get(), &byte, 1, received), 1);
    ASSERT_EQ(received.size(), 1U);
    Mapping::of_file(file.get(), 4096).data()[7] = std::byte{42};
    EXPECT_EQ(Mapping::of_file(received[0].get(), 4096).data()[7], std::byte{42});
}

TEST(Descriptors, ALocalNameHasOneListenerAndKnowsItsPeer) {
    const std::string name = fmt::format("yasmin-test-{}", getpid());
    EXPECT_FALSE(connect_local(name));
    const Fd listener = listen_local(name);
    EXPECT_THROW(listen_local(name), Error);
    EXPECT_EQ(peer_of(connect_local(name).get()).pid, getpid());
}

TEST(Descriptors, AMissingFileIsNamed) {
    try {
        read_file("/no/such/file");
        FAIL();
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "/no/such/file: No such file or directory");
    }
}

TEST(Descriptors, AChannelThatItsCallbackDestroyedSaysNoMore) {
    EventLoop loop;
    auto ends = make_socket_pair();
    std::optional<FrameChannel> channel;
    channel.emplace(loop, std::move(ends.first), Fd(), FrameChannel::Handlers{{}, [] { ADD_FAILURE(); }});
    channel->send(std::string(16 << 20, 'x')); // more than the socket takes
    channel->when_sent([&] {
        channel.reset();
        loop.stop();
    });
    shutdown(ends.second.get(), SHUT_WR);
    loop.run();
    EXPECT_FALSE(channel);
}

} // namespace yasmin
