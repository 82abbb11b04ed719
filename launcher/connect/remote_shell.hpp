// One way to log in to a host and run a shell command there.
#pragma once

#include <functional>
#include <string>

#include "base/error.hpp"
#include "launcher/connect/cancellation.hpp"
#include "launcher/connect/connector.hpp"

namespace yasmin::connect {

/// How long a host may take from accepting a connection to running its agent: sshd's default LoginGraceTime.
inline constexpr std::chrono::seconds kLoginLimit{120};

[[noreturn]] inline void fail_without_agent() {
    fail("no agent started within {} s; is the host down, or does a shell start-up file wait?",
         kLoginLimit.count());
}

/// The server turned the connection away unseen, as a busy sshd does. Another try may work.
struct ConnectionDropped : Error {
    using Error::Error;
};

/// The stream ended before an agent spoke. The text is the session's last error.
struct LoginEnded : Error {
    using Error::Error;
};

/// What to do on a host once logged in.
struct RemoteCommand {
    std::string command;
    /// Talks to the command until an agent is at the other end. Throws LoginEnded or another Error.
    std::function<void(Connection& connection, Deadline deadline)> await_agent;
};

class RemoteShell {
public:
    virtual ~RemoteShell() = default;
    /// Blocks until the command's agent has answered. Called from many threads at once.
    virtual Connection open(const Destination& destination, const RemoteCommand& remote,
                            Cancellation& cancellation) = 0;
    /// A cancelled `open` may go on until it has authenticated, since sshd penalises a client that leaves
    /// before. This ends that too.
    virtual void abandon() {}
};

} // namespace yasmin::connect
