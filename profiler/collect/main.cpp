// yasmin-profiler, with a socket to its host's first rank as standard input. Started by libyasmin, never by
// hand.
#include <unistd.h>

#include "base/process.hpp"
#include "base/standard_streams.hpp"
#include "base/unix_socket.hpp"
#include "profiler/collect/collector.hpp"
#include "runtime/ipc/own_program.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/machine.hpp"

using namespace yasmin;
using namespace yasmin::runtime;

int main() try {
    set_diagnostic_prefix("the profiler on " + own_host_name());
    char byte = 0;
    std::vector<Fd> files;
    receive_with_fds(STDIN_FILENO, &byte, 1, files);
    if (files.size() != 2) die("only libyasmin starts this program");
    detach_from_rank();
    setsid();                    // some launchers end a failed job by killing the ranks' process groups
    unsetenv("DEBUGINFOD_URLS"); // elfutils would wait for the network
    profile::Collector(record_in_file<profile::ProfilerConfig>(files[0]), files[1],
                       take_standard_stream(STDIN_FILENO))
        .run();
} catch (const std::exception& error) {
    die(error.what());
}
