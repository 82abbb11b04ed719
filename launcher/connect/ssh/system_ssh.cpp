#include "launcher/connect/ssh/system_ssh.hpp"

#include "base/text.hpp"
#include "launcher/connect/ssh/login.hpp"
#include "launcher/connect/ssh/reasons.hpp"

namespace yasmin::connect {

std::vector<std::string> ssh_command(const Destination& destination, const HostConfig& config,
                                     const std::vector<std::string>& options, const std::string& command,
                                     bool may_ask) {
    std::vector<std::string> argv = {"ssh", "-T"};
    if (!destination.user.empty()) argv.insert(argv.end(), {"-l", destination.user});
    if (destination.port != 0) argv.insert(argv.end(), {"-p", std::to_string(destination.port)});

    // ssh keeps the first value that it meets, and reads its files last.
    const auto set = [&](const std::string& option) { argv.insert(argv.end(), {"-o", option}); };
    if (!may_ask) set("BatchMode=yes");
    // Meant for the user's own sessions. An older ssh knows some of these no more than its files do.
    for (const std::string_view option :
         {"RemoteCommand=none", "SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no"}) {
        if (config.values.contains(lowercase(option.substr(0, option.find('='))))) set(std::string(option));
    }
    set("PermitLocalCommand=no");
    for (const std::string& option : options) set(option);
    set("ClearAllForwardings=yes");
    set("LogLevel=ERROR");
    // A master that does not persist is this very process, and others' sessions would end with our job.
    if (!config.is_on("controlpersist")) set("ControlMaster=no");
    // Through a proxy, that clock would also run during the proxy's own login.
    if (!config.values.contains("connecttimeout") && !config.is_on("proxyjump") &&
        !config.is_on("proxycommand")) {
        set(fmt::format("ConnectTimeout={}", kDefaultConnectTimeout.count()));
    }
    argv.insert(argv.end(), {"--", destination.host, command});
    return argv;
}

std::string explain_ssh(std::string_view error_output) {
    const auto line_with = [&](std::string_view part) -> std::string {
        for (const std::string_view line : split(error_output, "\r\n")) {
            if (contains(line, part)) return last_line(line.substr(line.starts_with("ssh: ") ? 5 : 0));
        }
        return {};
    };
    if (contains(error_output, "Host key verification failed")) {
        if (contains(lowercase(error_output), "revoked")) return std::string(kRevokedHostKey);
        if (const std::string line = line_with("Offending "); !line.empty()) {
            return std::string(kChangedHostKey) + line.substr(line.find(" in ") + 4);
        }
        if (std::string line = line_with("Certificate invalid"); !line.empty()) return line;
        return std::string(kUnknownHostKey);
    }
    if (const std::string line = line_with(": Permission denied ("); !line.empty()) {
        const std::string key = line_with("Load key ");
        return std::string(kLoginRefused) + line + (key.empty() ? "" : " " + key);
    }
    // When a jump host or a proxy fails, its own error message comes first and says more than what follows.
    for (const std::string_view part :
         {"ssh: ", "open failed: ", "Bad configuration option", "config line ", "command-line line ",
          "Unable to negotiate", "Too many authentication"}) {
        if (std::string line = line_with(part); !line.empty()) return line;
    }
    if (const std::size_t at = error_output.find("kex_exchange_identification: "); at != error_output.npos) {
        std::string earlier = last_line(error_output.substr(0, at));
        return earlier.empty() ? std::string(kConnectionDropped) : earlier;
    }
    return last_line(error_output);
}

bool needs_an_answer(std::string_view cause) {
    return cause == kUnknownHostKey || cause.starts_with(kLoginRefused);
}

} // namespace yasmin::connect
