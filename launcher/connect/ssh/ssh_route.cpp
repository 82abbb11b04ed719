#include "launcher/connect/ssh/ssh_route.hpp"

#include <cstdlib>
#include <optional>

#include "base/log.hpp"
#include "launcher/connect/ssh/reasons.hpp"
#include "launcher/connect/ssh/relay.hpp"
#include "launcher/connect/ssh/system_ssh.hpp"
#include "launcher/connect/starter.hpp"

namespace yasmin::connect {
namespace {

/// A process has one terminal, however many connectors it has.
std::mutex terminal_mutex;

class SshRoute : public Route {
public:
    explicit SshRoute(Settings settings) : settings_(std::move(settings)) {}

    Link open(const Destination& destination, const Errand& errand, Cancellation& cancellation) override {
        const HostConfig config = ssh_config().resolve(destination);
        if (settings_.via == "ssh") return through_ssh(destination, config, errand, cancellation);
        try {
            return through_libssh(config, errand, cancellation);
        } catch (const Declined& declined) {
            if (settings_.via == "libssh") throw;
            log::info("{}: not through libssh: {}", destination.host, declined.what());
            try {
                Link link = through_ssh(destination, config, errand, cancellation);
                link.detour = declined.what();
                return link;
            } catch (const NoStarter& missing) {
                fail("{} ({})", declined.what(), missing.what());
            }
        }
    }

private:
    const SshConfig& ssh_config() {
        const std::scoped_lock lock(config_mutex_);
        if (!config_) config_.emplace(settings_.ssh_options, own_account());
        return *config_;
    }

    Link through_libssh(const HostConfig& config, const Errand& errand, Cancellation& cancellation) {
        const Login login = plan_login(config, ssh_config().account());
        Link link = relay(log_in(login, known_hosts_, errand.command, cancellation));
        log::info("{}: logged in through libssh as {}", config.alias, login.user);
        errand.meet(link, Clock::now() + kLoginLimit);
        return link;
    }

    /// First with no questions, beside all other hosts; then, if that would help, alone on the terminal.
    Link through_ssh(const Destination& destination, const HostConfig& config, const Errand& errand,
                     Cancellation& cancellation) {
        const auto attempt = [&](bool may_ask) {
            Link link =
                run_starter(ssh_command(destination, config, settings_.ssh_options, errand.command, may_ask),
                            explain_ssh, may_ask && settings_.may_prompt);
            errand.meet(link, may_ask ? kNever : Clock::now() + kLoginLimit);
            log::info("{}: logged in through ssh", destination.host);
            return link;
        };
        const bool someone_answers = settings_.may_prompt || std::getenv("SSH_ASKPASS");
        try {
            return attempt(false);
        } catch (const Ended& ended) {
            if (ended.what() == kTurnedAway) throw Dropped(ended.what());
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

std::unique_ptr<Route> make_ssh_route(const Settings& settings) {
    return std::make_unique<SshRoute>(settings);
}

} // namespace yasmin::connect
