// One login through libssh, up to the point where a command runs.
#pragma once

#include "launcher/connect/remote_shell.hpp"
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
};

/// Connects, checks the host's key, proves who we are and starts `command`.
/// Throws NeedsSystemSsh where ssh may still succeed, ConnectionDropped, or another Error.
SshSession log_in(const Login& login, KnownHosts& known_hosts, const std::string& command,
                  Cancellation& cancellation);

} // namespace yasmin::connect
