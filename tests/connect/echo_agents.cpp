// Drives a connector with no job on top: sends each host's agent a pattern and
// checks its echo.
//
//   echo_agents BYTES VIA HOST...      VIA may be empty
//
// It reads only when it cannot write, so that every buffer on the way fills in
// both directions.
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/log.hpp"
#include "launcher/connect/connector.hpp"
#include "launcher/connect/greeting.hpp"

namespace {

using namespace yasmin;

char block[1 << 16];

char pattern(std::size_t offset) { return static_cast<char>(offset + offset / 251); }

int echo() {
    const connect::ParentStreams parent = connect::greet_parent();
    for (ssize_t count; (count = ::read(parent.in.get(), block, sizeof block)) > 0;) {
        if (!write_all(parent.out.get(), {block, static_cast<std::size_t>(count)})) return 1;
    }
    std::fputs("goodbye\n", stderr);
    return 0;
}

struct Exchange {
    /// True once the stream has ended.
    bool step(std::size_t total, bool writable) {
        const int stream = connection.stream.get();
        if (writable && sent < total) {
            const std::size_t size = std::min(sizeof block, total - sent);
            for (std::size_t i = 0; i < size; ++i) block[i] = pattern(sent + i);
            sent += std::max<ssize_t>(::send(stream, block, size, MSG_NOSIGNAL), 0);
            if (sent == total) ::shutdown(stream, SHUT_WR);
            watch.want(true, sent < total);
            return false;
        }
        const ssize_t count = ::read(stream, block, sizeof block);
        for (ssize_t i = 0; i < count; ++i) {
            if (block[i] != pattern(received++)) fail("byte {} is wrong", received - 1);
        }
        return count == 0 || (count < 0 && errno != EAGAIN);
    }

    connect::Connection connection;
    FdWatch watch;
    std::size_t sent = 0, received = 0;
};

} // namespace

int main(int argc, char** argv) try {
    if (argv[1] == connect::kAgentFlag) return echo();
    if (std::getenv("VERBOSE"))
        log::set_sink([](std::string_view line) { fmt::print(stderr, "{}\n", line); });
    const std::size_t total = std::strtoul(argv[1], nullptr, 10);
    std::vector<connect::Destination> hosts;
    for (int i = 3; i < argc; ++i) hosts.push_back({argv[i]});

    EventLoop loop;
    std::vector<Exchange> exchanges(hosts.size());
    std::size_t open = hosts.size();
    const auto connector = connect::make_connector(loop, {.via = argv[2]});
    const auto connected = [&](std::size_t i, connect::Connection connection) {
        exchanges[i].connection = std::move(connection);
        exchanges[i].watch = FdWatch(loop, exchanges[i].connection.stream.get(), [&, i](bool, bool writable) {
            Exchange& exchange = exchanges[i];
            if (!exchange.step(total, writable)) return;
            fmt::print("{} {} {}\n", hosts[i].host, exchange.received,
                       exchange.connection.session->last_error());
            if (--open == 0) loop.stop();
            exchange.watch = {};
        });
        exchanges[i].watch.want(true, true);
    };
    connector->connect(hosts, {connected, [&](std::size_t i, const std::string& reason) {
                                   fail("cannot reach {}: {}", hosts[i].host, reason);
                               }});
    loop.run();
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
