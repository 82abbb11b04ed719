// yasmin-server RANKS HOST HOSTS LOCAL_RANKS, with its listening socket as standard input.
// Started by libyasmin, never by hand.
#include <unistd.h>

#include <csignal>

#include "runtime/server/server.hpp"
#include "runtime/support/refusal.hpp"

using namespace yasmin;
using namespace yasmin::runtime;

int main(int argc, char** argv) {
    introduce("the server on " + host_name());
    if (argc != 5) die("only libyasmin starts this program");
    try {
        // It outlasts any signal that the ranks may catch, and goes when they have gone.
        for (const int signal :
             {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGTSTP, SIGXFSZ, SIGALRM}) {
            std::signal(signal, SIG_IGN);
        }
        if (checked(fork(), "fork") > 0) _exit(0);

        raise_descriptor_limit();

        const auto number = [&](int index) { return static_cast<std::uint32_t>(std::stoul(argv[index])); };
        Server({number(1), number(2), number(3), number(4)}, Fd(STDIN_FILENO)).run();
    } catch (const std::exception& error) {
        die(error.what());
    }
}
