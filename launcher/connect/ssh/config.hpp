// Reads ssh_config as OpenSSH does, far enough to tell whether libssh can replace it.
// libssh's own reader passes over what it lacks in silence, and `ssh -G` costs half a login.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/connect/connector.hpp"

namespace yasmin::connect {

/// The local user, as ssh finds it: in the password database, not in the environment.
struct Account {
    std::string name, home;
};

Account own_account();

/// The settings that apply to one destination.
struct HostConfig {
    std::string alias;     ///< the name that was asked for
    std::string host_name; ///< the name to look up
    std::string user;
    std::map<std::string, std::vector<std::string>, std::less<>> values; ///< by keyword in lower case

    /// If not empty, what only ssh can deal with. The other fields are then no more than hints.
    std::string unsupported;

    /// The keyword's first argument.
    std::string value(std::string_view keyword, std::string_view otherwise = {}) const;
    /// Whether the keyword is set to something other than "no", "none" and the like.
    bool is_on(std::string_view keyword) const;
};

class SshConfig {
public:
    /// Reads the `ssh -o` options, the user's file and the one in `system_folder`.
    SshConfig(const std::vector<std::string>& options, Account account,
              const std::string& system_folder = "/etc/ssh");

    HostConfig resolve(const Destination& destination) const;
    const Account& account() const { return account_; }

    struct Line;
    using File = std::vector<Line>;
    struct Line {
        std::string keyword; ///< in lower case
        std::string spelling;
        std::vector<std::string> arguments;
        std::vector<File> included;
    };

private:
    File read(const std::string& path, const std::string& folder, bool must_be_private, int depth);
    File parse(std::string_view text);

    Account account_;
    std::vector<File> files_;
    std::string unsupported_;
};

} // namespace yasmin::connect
