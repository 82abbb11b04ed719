// One login through libssh, up to the point where a command runs.
#pragma once

#include "launcher/connect/remote_shell.hpp"
#include "launcher/connect/ssh/identities.hpp"
#include "launcher/connect/ssh/known_hosts.hpp"
#include "launcher/connect/ssh/libssh.hpp"
#include "launcher/connect/ssh/login.hpp"

namespace yasmin::connect {

/// A non-blocking session with one open channel. For one thread at a time.
struct SshSession {
    Fd socket; ///< libssh has its own copy, which it closes when it sees fit
    Owned<ssh_session> handle;
    ssh_channel channel = nullptr; ///< freed with the handle

    /// What to wait for on the socket.
    short poll_events() const;
    bool is_lost() const;
    std::string key_exchange() const;
};

/// What is read once for all logins.
struct LocalKeys {
    KnownHosts of_hosts;
    AgentKeys in_agents;
};

/// It showed only once connected, and sshd may have counted that against this host.
struct AbandonedConnection : NeedsSystemSsh {
    using NeedsSystemSsh::NeedsSystemSsh;
};

/// Connects, checks the host's key, proves who we are and starts `command`.
/// Throws NeedsSystemSsh where ssh may still succeed, ConnectionDropped, or another Error.
/// From the connection until it is authenticated, only `overdue` interrupts.
SshSession log_in(const Login& login, LocalKeys& keys, const std::string& command, Cancellation& cancellation,
                  Cancellation& overdue);

} // namespace yasmin::connect
