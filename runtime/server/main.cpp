// yasmin-server RANKS HOST HOSTS LOCAL_RANKS, with its socket to the first rank as standard input.
// Started by libyasmin, never by hand.
#include <unistd.h>

#include <optional>

#include "base/process.hpp"
#include "base/standard_streams.hpp"
#include "runtime/ipc/own_program.hpp"
#include "runtime/server/server.hpp"
#include "runtime/support/api_error.hpp"

using namespace yasmin;
using namespace yasmin::runtime;

int main(int argc, char** argv) {
    set_diagnostic_prefix("the server on " + own_host_name());
    if (argc != 5) die("only libyasmin starts this program");
    // It outlasts the handler: once it hangs up, the ranks end the job, and the reason would be lost.
    std::optional<Server> server;
    try {
        detach_from_rank();
        start_log();
        const auto number = [&](int index) { return static_cast<std::uint32_t>(std::stoul(argv[index])); };
        server
            .emplace(Server::Config{number(1), number(2), number(3), number(4)},
                     take_standard_stream(STDIN_FILENO))
            .run();
    } catch (const std::exception& error) {
        die(error.what());
    }
}
