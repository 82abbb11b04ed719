#include "launcher/connect/ssh/secure_shell.hpp"

#include <cstdlib>
#include <optional>

#include "base/log.hpp"
#include "launcher/connect/ssh/forwarder.hpp"
#include "launcher/connect/ssh/reasons.hpp"
#include "launcher/connect/ssh/system_ssh.hpp"
#include "launcher/connect/starter.hpp"

namespace yasmin::connect {
namespace {

/// A process has one terminal, however many connectors it has.
std::mutex terminal_mutex;

class SecureShell : public RemoteShell {
public:
    explicit SecureShell(Settings settings) : settings_(std::move(settings)) {}

    Connection open(const Destination& destination, const RemoteCommand& remote,
                    Cancellation& cancellation) override {
        const HostConfig config = ssh_config().resolve(destination);
        if (settings_.via == "ssh") return through_ssh(destination, config, remote, cancellation);
        try {
            return through_libssh(config, remote, cancellation);
        } catch (const NeedsSystemSsh& fallback) {
            if (settings_.via == "libssh") throw;
            log::info("{}: not through libssh: {}", destination.host, fallback.what());
            try {
                Connection connection = through_ssh(destination, config, remote, cancellation);
                connection.fallback_reason = fallback.what();
                return connection;
            } catch (const NoStarter& missing) {
                fail("{} ({})", fallback.what(), missing.what());
            }
        }
    }

private:
    const SshConfig& ssh_config() {
        const std::scoped_lock lock(config_mutex_);
        if (!config_) config_.emplace(settings_.ssh_options, own_account());
        return *config_;
    }

    Connection through_libssh(const HostConfig& config, const RemoteCommand& remote,
                              Cancellation& cancellation) {
        const Login login = plan_login(config, ssh_config().account());
        Connection connection = forward_channel(log_in(login, known_hosts_, remote.command, cancellation));
        log::info("{}: logged in through libssh as {}", config.alias, login.user);
        remote.await_agent(connection, Clock::now() + kLoginLimit);
        return connection;
    }

    /// First with no questions, beside all other hosts; then, if that would help, alone on the terminal.
    Connection through_ssh(const Destination& destination, const HostConfig& config,
                           const RemoteCommand& remote, Cancellation& cancellation) {
        const auto attempt = [&](bool may_ask) {
            Connection connection =
                run_starter(ssh_command(destination, config, settings_.ssh_options, remote.command, may_ask),
                            explain_ssh, may_ask && settings_.may_prompt);
            remote.await_agent(connection, may_ask ? kNever : Clock::now() + kLoginLimit);
            log::info("{}: logged in through ssh", destination.host);
            return connection;
        };
        const bool someone_answers = settings_.may_prompt || std::getenv("SSH_ASKPASS");
        try {
            return attempt(false);
        } catch (const LoginEnded& ended) {
            if (ended.what() == kConnectionDropped) throw ConnectionDropped(ended.what());
            if (!someone_answers || config.is_on("batchmode") || !needs_an_answer(ended.what())) throw;
        }
        const std::scoped_lock lock(terminal_mutex);
        cancellation.sleep({});
        return attempt(true);
    }

    const Settings settings_;
    KnownHosts known_hosts_;
    std::mutex config_mutex_;
    std::optional<SshConfig> config_;
};

} // namespace

bool is_asking_user() { return !std::unique_lock(terminal_mutex, std::try_to_lock); }

std::unique_ptr<RemoteShell> make_secure_shell(const Settings& settings) {
    return std::make_unique<SecureShell>(settings);
}

} // namespace yasmin::connect
