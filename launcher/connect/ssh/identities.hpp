// Whether libssh has any key to log in with. This is found out before a connection is opened, and without
// libssh, which loads only while sshd starts.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "launcher/connect/cancellation.hpp"
#include "launcher/connect/ssh/login.hpp"

namespace yasmin::connect {

/// The key files that ssh would agree to read, and that need neither a passphrase nor a security key.
/// Throws NeedsSystemSsh if one has a certificate.
std::vector<std::string> usable_key_files(const Login& login);

/// Empty if no ssh-agent listens there.
Fd connect_to_agent(const std::string& socket);

/// Asks each ssh-agent once. For any thread.
class AgentKeys {
public:
    /// The agent's list of its public keys, as it sent it; empty without an agent.
    const std::string& of(const std::string& socket, Cancellation& cancellation);

    bool has_usable_key(const Login& login, Cancellation& cancellation);

private:
    std::mutex mutex_;
    std::map<std::string, std::string> lists_;
};

} // namespace yasmin::connect
