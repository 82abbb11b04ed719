// One way to log in to a host and run a shell command there.
#pragma once

#include <functional>
#include <string>

#include "base/error.hpp"
#include "launcher/connect/cancellation.hpp"
#include "launcher/connect/connector.hpp"

namespace yasmin::connect {

/// How long a host may take from accepting a connection to running its agent: sshd's own patience.
inline constexpr std::chrono::seconds kLoginLimit{120};

/// The server turned the connection away unseen, as a busy sshd does. Another try may work.
struct Dropped : Error {
    using Error::Error;
};

/// The stream ended before an agent spoke. The text is the carrier's last words.
struct Ended : Error {
    using Error::Error;
};

/// What to do on a host once logged in.
struct Errand {
    std::string command;
    /// Talks to the command until an agent is at the other end. Throws Ended or another Error.
    std::function<void(Link& link, Deadline deadline)> meet;
};

class Route {
public:
    virtual ~Route() = default;
    /// Blocks until the errand is done. Called from many threads at once.
    virtual Link open(const Destination& destination, const Errand& errand, Cancellation& cancellation) = 0;
};

} // namespace yasmin::connect
