#include "launcher/profile/report_receiver.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"
#include "base/unix_socket.hpp"

namespace yasmin::profile {
namespace {

TEST(ReportReceiver, WaitsForAReportWhoseSenderEndedBeforeItWasAccepted) {
    EventLoop loop;
    const std::string name = "yasmin-test-" + random_hex(8);
    std::string received;
    ReportReceiver receiver(loop, name, [&](std::string bytes) {
        received = std::move(bytes);
        loop.stop();
    });
    EXPECT_FALSE(receiver.busy());

    ASSERT_TRUE(write_all(connect_to_own(name).get(), "the last report"));
    EXPECT_TRUE(receiver.busy());
    loop.run();
    EXPECT_EQ(received, "the last report");
    EXPECT_FALSE(receiver.busy());
}

} // namespace
} // namespace yasmin::profile
