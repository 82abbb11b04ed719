#include "runtime/deadlock/announcement.hpp"

#include <unistd.h>

#include "base/debug_state.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/poller.hpp"

namespace yasmin::runtime::deadlock {
namespace {

// yrun gives hosts 8 s to answer.
constexpr Duration kLongestWaitForStacks = 10s;

void have_stacks_printed() {
    const std::string_view agent = variable(StackRequest::kSocketVariable);
    if (agent.empty()) return;
    const Fd socket = connect_local(agent, SOCK_SEQPACKET | SOCK_NONBLOCK);
    if (socket && peer_of(socket.get()).uid == geteuid() &&
        send_with_fds(socket.get(), StackRequest::kPacket, {}))
        await_readable(socket.get(), Clock::now() + kLongestWaitForStacks);
}

} // namespace

bool announce(std::span<const RankWaits> ranks) {
    const bool ends_job = settings().deadlock == "abort";
    std::string text = fmt::format("yasmin: deadlock: every thread waits, and nothing can wake one{}\n",
                                   ends_job ? "; ending the job" : "");
    for (const std::string& line : explain(ranks)) text += fmt::format("yasmin:     {}\n", line);
    write_all(STDERR_FILENO, text);
    have_stacks_printed();
    return ends_job;
}

} // namespace yasmin::runtime::deadlock
