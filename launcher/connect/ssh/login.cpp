#include "launcher/connect/ssh/login.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "launcher/connect/remote_shell.hpp"
#include "launcher/connect/ssh/pattern.hpp"

namespace yasmin::connect {
namespace {

// What libssh has of OpenSSH's defaults: post-quantum ones first, and within that the cheapest first. A
// libssh before 0.12 has none of those, and passes over them.
constexpr std::string_view kKeyExchanges =
    "mlkem768x25519-sha256,sntrup761x25519-sha512,sntrup761x25519-sha512@openssh.com,"
    "ecdh-sha2-nistp256,curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp384,ecdh-sha2-nistp521,"
    "diffie-hellman-group14-sha256,diffie-hellman-group16-sha512";
constexpr std::string_view kCiphers =
    "aes128-gcm@openssh.com,aes256-gcm@openssh.com,chacha20-poly1305@openssh.com,aes128-ctr,aes192-ctr,"
    "aes256-ctr";
constexpr std::string_view kMacs =
    "hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,hmac-sha2-512";
constexpr std::string_view kKeyTypes =
    "ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521,rsa-sha2-512,rsa-sha2-256";
// libssh can use those that ssh-agent holds.
constexpr std::string_view kCertificateTypes =
    "ssh-ed25519-cert-v01@openssh.com,ecdsa-sha2-nistp256-cert-v01@openssh.com,"
    "ecdsa-sha2-nistp384-cert-v01@openssh.com,ecdsa-sha2-nistp521-cert-v01@openssh.com,"
    "rsa-sha2-512-cert-v01@openssh.com,rsa-sha2-256-cert-v01@openssh.com";

[[noreturn]] void fall_back(std::string_view what) {
    throw NeedsSystemSsh(fmt::format("the ssh configuration has {}, which needs the system's ssh", what));
}

[[noreturn]] void fall_back(const HostConfig& config, std::string_view keyword) {
    fall_back(fmt::format("{} {}", keyword, config.value(lowercase(keyword))));
}

/// Those of `ours` that the keyword allows, in the user's order where the user gives one.
std::vector<std::string> algorithms(const HostConfig& config, std::string_view keyword,
                                    std::string_view ours) {
    const std::string setting = config.value(lowercase(keyword), "+");
    const char mode = setting[0];
    const bool relative = mode == '+' || mode == '-' || mode == '^';
    const auto listed = split(std::string_view(setting).substr(relative), ",");

    std::vector<std::string> chosen;
    const auto choose = [&](std::string_view pattern) {
        for (const std::string_view name : split(ours, ",")) {
            if (mode == '-' && matches_list(name, listed)) continue;
            if (matches(name, pattern) && !std::count(chosen.begin(), chosen.end(), name))
                chosen.emplace_back(name);
        }
    };
    if (mode != '+' && mode != '-') {
        if (listed.empty()) fall_back(config, keyword);
        std::for_each(listed.begin(), listed.end(), choose);
    }
    if (relative) choose("*");
    if (chosen.empty()) fall_back(config, keyword);
    return chosen;
}

bool is_post_quantum(std::string_view exchange) {
    return contains(exchange, "sntrup") || contains(exchange, "mlkem");
}

/// Whoever puts a post-quantum exchange first, or allows no other kind, means to have it.
bool needs_first_exchange(const HostConfig& config, const std::vector<std::string>& exchanges) {
    const std::string setting = config.value("kexalgorithms", "+");
    if (setting[0] != '+' && setting[0] != '-') {
        const std::vector<std::string_view> listed = split(setting, "^,");
        const std::string_view first = listed.empty() ? "" : listed[0];
        if (is_post_quantum(first) && !matches(exchanges[0], first)) fall_back(config, "KexAlgorithms");
        if (is_post_quantum(first)) return true;
    }
    return std::all_of(exchanges.begin(), exchanges.end(), is_post_quantum);
}

int number(const HostConfig& config, std::string_view keyword, int otherwise, int most) {
    const auto value = to_count(config.value(lowercase(keyword), std::to_string(otherwise)));
    if (!value || *value < 1 || *value > most) fall_back(config, keyword);
    return *value;
}

/// The index of the keyword's value among `choices`, the first of which is the default.
int choice(const HostConfig& config, std::string_view keyword,
           std::initializer_list<std::string_view> choices) {
    const auto found = std::find(choices.begin(), choices.end(),
                                 lowercase(config.value(lowercase(keyword), *choices.begin())));
    if (found == choices.end()) fall_back(config, keyword);
    return found - choices.begin();
}

std::string expand_path(std::string_view path, const HostConfig& config, const Account& account) {
    std::string expanded;
    for (std::size_t i = 0; i < path.size(); ++i) {
        if (i == 0 && path.starts_with("~/")) {
            expanded = account.home;
        } else if (path[i] == '$' || (i == 0 && path[i] == '~')) {
            fall_back(path);
        } else if (path[i] != '%') {
            expanded += path[i];
        } else {
            switch (++i < path.size() ? path[i] : 0) {
                case '%': expanded += '%'; break;
                case 'd': expanded += account.home; break;
                case 'h': expanded += config.host_name; break;
                case 'n': expanded += config.alias; break;
                case 'p': expanded += config.value("port", "22"); break;
                case 'r': expanded += config.user; break;
                case 'u': expanded += account.name; break;
                default: fall_back(path);
            }
        }
    }
    return expanded;
}

std::vector<std::string> paths(const HostConfig& config, const Account& account, std::string_view keyword,
                               std::vector<std::string> files) {
    if (const auto entry = config.values.find(keyword); entry != config.values.end()) files = entry->second;
    std::erase(files, "none");
    for (std::string& file : files) file = expand_path(file, config, account);
    return files;
}

std::string agent_socket(const HostConfig& config, const Account& account) {
    // libssh cannot limit an agent to certain keys. If their files will not do, ssh takes over.
    if (choice(config, "IdentitiesOnly", {"no", "yes"}) == 1) return {};
    const std::string setting = config.value("identityagent", "SSH_AUTH_SOCK");
    if (setting == "none") return {};
    if (setting != "SSH_AUTH_SOCK") return expand_path(setting, config, account);
    const char* socket = std::getenv("SSH_AUTH_SOCK");
    return socket ? socket : "";
}

} // namespace

std::string key_type_of(std::string algorithm) {
    constexpr std::string_view kRsaSignature = "rsa-sha2-NNN";
    return algorithm.starts_with("rsa-sha2-") ? algorithm.replace(0, kRsaSignature.size(), "ssh-rsa")
                                              : algorithm;
}

Login plan_login(const HostConfig& config, const Account& account) {
    if (!config.unsupported.empty()) fall_back(config.unsupported);
    choice(config, "PubkeyAuthentication", {"yes"});
    if (!config.value("preferredauthentications", "publickey").starts_with("publickey")) {
        fall_back(config, "PreferredAuthentications");
    }
    if (config.user.find_first_of("%$") != std::string::npos) fall_back("User " + config.user);

    constexpr int kFamilies[] = {AF_UNSPEC, AF_INET, AF_INET6};
    Login login{
        .host_name = config.host_name,
        .user = config.user,
        .port = number(config, "Port", 22, 65535),
        .address_family = kFamilies[choice(config, "AddressFamily", {"any", "inet", "inet6"})],
        .connect_timeout =
            std::chrono::seconds(number(config, "ConnectTimeout", kDefaultConnectTimeout.count(), 1 << 20)),
        .key_exchanges = algorithms(config, "KexAlgorithms", kKeyExchanges),
        .ciphers = algorithms(config, "Ciphers", kCiphers),
        .macs = algorithms(config, "MACs", kMacs),
        .host_key_types = algorithms(config, "HostKeyAlgorithms", kKeyTypes),
        .user_key_types = algorithms(config, "PubkeyAcceptedAlgorithms",
                                     fmt::format("{},{}", kKeyTypes, kCertificateTypes)),
        .least_rsa_bits = number(config, "RequiredRSASize", 1024, 1 << 20),
        .known_hosts_files =
            paths(config, account, "userknownhostsfile", {"~/.ssh/known_hosts", "~/.ssh/known_hosts2"}),
        .agent_socket = agent_socket(config, account),
        .identity_files =
            paths(config, account, "identityfile", {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"}),
    };
    login.needs_first_exchange = needs_first_exchange(config, login.key_exchanges);
    login.known_as = lowercase(
        config.value("hostkeyalias", login.port == 22 ? login.host_name
                                                      : fmt::format("[{}]:{}", login.host_name, login.port)));

    const bool lenient = choice(config, "StrictHostKeyChecking",
                                {"ask", "yes", "true", "no", "off", "false", "accept-new"}) >= 3;
    login.accepts_unknown_key = lenient && login.known_hosts_files == std::vector<std::string>{"/dev/null"};
    for (std::string& file : paths(config, account, "globalknownhostsfile",
                                   {"/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"})) {
        login.known_hosts_files.push_back(std::move(file));
    }
    return login;
}

} // namespace yasmin::connect
