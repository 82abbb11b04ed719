#include "launcher/tree/login_socket.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::tree {
namespace {

constexpr unsigned kEstablished = 1, kWindowProbeTimer = 4;

} // namespace

bool login_peer_answers() {
    const auto ends = split(variable("SSH_CONNECTION")); // their address and port, ours likewise
    if (ends.size() != 4) return false;
    for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
        if (::access(table, R_OK) < 0) continue;
        const std::string sockets = read_file(table);
        for (const std::string_view line : split(sockets, "\n")) {
            unsigned ours = 0, theirs = 0, state = 0, unacknowledged = 0, timer = 0, probes = 0;
            const int fields =
                std::sscanf(std::string(line).c_str(), "%*d: %*[^:]:%x %*[^:]:%x %x %x:%*x %x:%*x %*x %*u %u",
                            &ours, &theirs, &state, &unacknowledged, &timer, &probes);
            if (fields != 6 || state != kEstablished) continue;
            if (std::to_string(theirs) != ends[1] || std::to_string(ours) != ends[3]) continue;
            return unacknowledged == 0 || (timer == kWindowProbeTimer && probes == 0);
        }
    }
    return false;
}

} // namespace yasmin::tree
