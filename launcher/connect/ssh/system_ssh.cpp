#include "launcher/connect/ssh/system_ssh.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "launcher/connect/ssh/login.hpp"
#include "launcher/connect/ssh/reasons.hpp"

namespace yasmin::connect {
namespace {

/// Takes out what ssh logs when all is well. What came before a login that succeeded explains nothing.
std::string without_progress_reports(std::string_view output) {
    std::string kept;
    for (const std::string_view line : split(output, "\r\n")) {
        if (line.starts_with("Authenticated to ")) {
            kept.clear();
        } else if (!line.starts_with("Transferred: sent ") && !line.starts_with("Bytes per second: sent ")) {
            kept.append(line).push_back('\n');
        }
    }
    return kept;
}

} // namespace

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
    set("LogLevel=VERBOSE"); // below that, a current ssh does not say how early a connection was closed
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

std::string explain_ssh(std::string_view all_output) {
    const std::string kept = without_progress_reports(all_output);
    const std::string_view error_output = kept;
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

bool is_refusal(std::string_view cause) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{kUnknownHostKey, kChangedHostKey, kRevokedHostKey,
                                                kLoginRefused, "Certificate invalid", "Unable to negotiate",
                                                "Too many authentication"},
        [&](std::string_view sign) { return contains(cause, sign); });
}

bool has_askpass() {
    const std::string_view requirement = variable("SSH_ASKPASS_REQUIRE");
    const bool has_display = !variable("DISPLAY").empty() || !variable("WAYLAND_DISPLAY").empty();
    return !variable("SSH_ASKPASS").empty() &&
           (requirement == "force" || (has_display && requirement != "never"));
}

} // namespace yasmin::connect
