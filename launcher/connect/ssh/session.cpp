#include "launcher/connect/ssh/session.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "launcher/connect/ssh/reasons.hpp"
#include "launcher/connect/ssh/tcp_connect.hpp"

namespace yasmin::connect {
namespace {

bool is_known_type(const std::string& algorithm, const std::vector<KnownKey>& keys) {
    return std::any_of(keys.begin(), keys.end(),
                       [type = key_type_of(algorithm)](const KnownKey& key) { return key.type == type; });
}

/// The host's recorded keys. Throws NeedsSystemSsh for a host that ssh has to judge.
std::vector<KnownKey> trusted_keys(const Login& login, KnownHosts& known_hosts) {
    std::vector<KnownKey> keys = known_hosts.find(login.known_as, login.known_hosts_files);
    for (const KnownKey& key : keys) {
        if (key.revoked)
            throw NeedsSystemSsh(
                fmt::format("{} lists a revoked key, which needs the system's ssh", key.place));
    }
    const bool can_match = std::any_of(login.host_key_types.begin(), login.host_key_types.end(),
                                       [&](const std::string& type) { return is_known_type(type, keys); });
    if (!can_match && !(keys.empty() && login.accepts_unknown_key))
        throw NeedsSystemSsh(std::string(kUnknownHostKey));
    return keys;
}

/// A host has several keys and shows the first type that we ask for.
std::vector<std::string> known_types_first(std::vector<std::string> types,
                                           const std::vector<KnownKey>& keys) {
    std::stable_partition(types.begin(), types.end(),
                          [&](const std::string& type) { return is_known_type(type, keys); });
    return types;
}

void require_key_exchange(const std::string& name) {
    const Owned<ssh_session> probe(libssh().ssh_new());
    if (libssh().ssh_options_set(probe.get(), SSH_OPTIONS_KEY_EXCHANGE, name.c_str()) < 0)
        throw NeedsSystemSsh(fmt::format("KexAlgorithms asks for {}, which this libssh lacks", name));
}

class Handshake {
public:
    Handshake(const Login& login, Fd socket, Cancellation& cancellation)
        : login_(login),
          cancellation_(cancellation),
          session_{std::move(socket), Owned<ssh_session>(lib_.ssh_new())} {
        if (!session_.handle) fail("cannot create an ssh session");
    }

    void exchange_keys(const std::vector<KnownKey>& known) {
        configure(known);
        if (!cancellation_.wait(session_.socket.get(), POLLIN, Clock::now() + login_.connect_timeout)) {
            fail("port {} accepted a connection and then said nothing for {} s", login_.port,
                 login_.connect_timeout.count());
        }
        const socket_t copy = duplicate(session_.socket.get()).release();
        set(SSH_OPTIONS_FD, &copy);
        if (drive(SSH_AGAIN, [&] { return lib_.ssh_connect(handle()); }) != SSH_OK) {
            if (!lib_.ssh_get_serverbanner(handle()))
                throw ConnectionDropped(std::string(kConnectionDropped));
            fall_back();
        }
        set_nonblocking(session_.socket.get()); // libssh has just undone that
    }

    void check_host_key(const std::vector<KnownKey>& known) {
        ssh_key key = nullptr;
        if (lib_.ssh_get_server_publickey(handle(), &key) != SSH_OK) fall_back();
        const Owned<ssh_key> owned_key(key);
        char* text = nullptr;
        if (lib_.ssh_pki_export_pubkey_base64(key, &text) != SSH_OK) fall_back();
        const Owned<char*> owned_text(text);

        if (std::any_of(known.begin(), known.end(),
                        [&](const KnownKey& entry) { return entry.base64 == text; }))
            return;
        if (!known.empty()) throw NeedsSystemSsh(std::string(kChangedHostKey) + known[0].place);
    }

    void authenticate(const std::vector<std::string>& identities) {
        // By the time this is answered, the server has said which signatures it takes.
        require([&] { return lib_.ssh_service_request(handle(), "ssh-userauth"); });
        if (offer_agent()) return;
        if (std::any_of(identities.begin(), identities.end(), [&](auto& file) { return offer_file(file); }))
            return;
        throw NeedsSystemSsh(fmt::format("{}no key in ssh-agent or without a passphrase is accepted for {}",
                                         kLoginRefused, login_.user));
    }

    SshSession run(const std::string& command) {
        session_.channel = lib_.ssh_channel_new(handle());
        if (!session_.channel) fall_back();
        require([&] { return lib_.ssh_channel_open_session(session_.channel); });
        require([&] { return lib_.ssh_channel_request_exec(session_.channel, command.c_str()); });
        return std::move(session_);
    }

private:
    ssh_session handle() const { return session_.handle.get(); }

    void configure(const std::vector<KnownKey>& known) {
        const bool no = false;
        set(SSH_OPTIONS_PROCESS_CONFIG, &no);
        set(SSH_OPTIONS_HOST, "host"); // unused beside a socket, and libssh refuses some valid names
        set(SSH_OPTIONS_USER, login_.user.c_str());
        for (const auto unused :
             {SSH_OPTIONS_SSH_DIR, SSH_OPTIONS_KNOWNHOSTS, SSH_OPTIONS_GLOBAL_KNOWNHOSTS}) {
            set(unused, "/dev/null");
        }
        set(SSH_OPTIONS_RSA_MIN_SIZE, &login_.least_rsa_bits);
        set_list(SSH_OPTIONS_KEY_EXCHANGE, login_.key_exchanges);
        set_list(SSH_OPTIONS_CIPHERS_C_S, login_.ciphers);
        set_list(SSH_OPTIONS_CIPHERS_S_C, login_.ciphers);
        set_list(SSH_OPTIONS_HMAC_C_S, login_.macs);
        set_list(SSH_OPTIONS_HMAC_S_C, login_.macs);
        set_list(SSH_OPTIONS_HOSTKEYS, known_types_first(login_.host_key_types, known));
        set_list(SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES, login_.user_key_types);
        lib_.ssh_set_blocking(handle(), 0);
    }

    bool offer_agent() {
        const Fd agent = connect_to_agent(login_.agent_socket);
        if (!agent) return false;
        const Cancellation::SocketGuard guard(cancellation_, agent.get());
        lib_.ssh_set_agent_socket(handle(), duplicate(agent.get()).release());
        const int result = drive(SSH_AUTH_AGAIN, [&] { return lib_.ssh_userauth_agent(handle(), nullptr); });
        ::shutdown(agent.get(), SHUT_RDWR);
        return result == SSH_AUTH_SUCCESS;
    }

    /// Signs straight away: sshd holds back its answer to "would this key do?" for some milliseconds.
    bool offer_file(const std::string& file) {
        const ssh_auth_callback no_passphrase = [](const char*, char*, size_t, int, int, void*) {
            return -1;
        };
        ssh_key key = nullptr;
        if (lib_.ssh_pki_import_privkey_file(file.c_str(), nullptr, no_passphrase, nullptr, &key) != SSH_OK)
            return false;
        const Owned<ssh_key> owned(key);
        return drive(SSH_AUTH_AGAIN, [&] { return lib_.ssh_userauth_publickey(handle(), nullptr, key); }) ==
               SSH_AUTH_SUCCESS;
    }

    /// Repeats a libssh call until it has an answer.
    int drive(int again, const std::function<int()>& call) {
        for (;;) {
            const int result = call();
            if (result != again) return result;
            if (session_.is_lost()) fall_back();
            // sshd holds a small packet back until its last is acknowledged, which would take us 40 ms.
            const int on = 1;
            ::setsockopt(session_.socket.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
            if (!cancellation_.wait(session_.socket.get(), session_.poll_events(), deadline_)) {
                fail("the login did not finish within {} s", kLoginLimit.count());
            }
        }
    }

    void require(const std::function<int()>& call) {
        if (drive(SSH_AGAIN, call) != SSH_OK) fall_back();
    }

    void set(ssh_options_e option, const void* value) {
        if (lib_.ssh_options_set(handle(), option, value) < 0) fall_back();
    }

    void set_list(ssh_options_e option, const std::vector<std::string>& names) {
        set(option, joined(names, ",").c_str());
    }

    [[noreturn]] void fall_back() { throw NeedsSystemSsh(last_line(lib_.ssh_get_error(handle()))); }

    const Libssh& lib_ = libssh();
    const Login& login_;
    Cancellation& cancellation_;
    const Deadline deadline_ = Clock::now() + kLoginLimit;
    SshSession session_;
};

} // namespace

short SshSession::poll_events() const {
    return libssh().ssh_get_poll_flags(handle.get()) & SSH_WRITE_PENDING ? POLLIN | POLLOUT : POLLIN;
}

bool SshSession::is_lost() const {
    return libssh().ssh_get_status(handle.get()) & (SSH_CLOSED | SSH_CLOSED_ERROR);
}

std::string SshSession::key_exchange() const {
    const char* name = libssh().ssh_get_kex_algo(handle.get());
    return name ? name : "an unknown key exchange";
}

SshSession log_in(const Login& login, LocalKeys& keys, const std::string& command, Cancellation& cancellation,
                  Cancellation& overdue) {
    // Whatever can be told beforehand is: sshd penalises a connection that is dropped.
    const std::vector<KnownKey> known = trusted_keys(login, keys.of_hosts);
    const std::vector<std::string> files = usable_key_files(login);
    if (files.empty() && !keys.in_agents.has_usable_key(login, cancellation))
        throw NeedsSystemSsh("there is no key in ssh-agent or without a passphrase");
    if (login.needs_first_exchange) require_key_exchange(login.key_exchanges[0]);

    Fd socket = tcp_connect(login, cancellation);
    std::optional<Handshake> handshake;
    try {
        handshake.emplace(login, std::move(socket), overdue); // libssh loads while sshd starts
        handshake->exchange_keys(known);
        handshake->check_host_key(known);
        handshake->authenticate(files);
    } catch (const NeedsSystemSsh& failure) {
        throw AbandonedConnection(failure.what());
    }
    cancellation.sleep({});
    return handshake->run(command);
}

} // namespace yasmin::connect
