#include "launcher/connect/ssh/secure_shell.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "launcher/connect/ssh/failure_cache.hpp"
#include "launcher/connect/ssh/forwarder.hpp"
#include "launcher/connect/ssh/prompts.hpp"
#include "launcher/connect/ssh/reasons.hpp"
#include "launcher/connect/ssh/system_ssh.hpp"
#include "launcher/connect/starter.hpp"

namespace yasmin::connect {
namespace {

/// Text that changes when one of the files, or of those in the folder, does.
std::string state_of_files(const std::string& folder, const std::vector<std::string>& others) {
    std::set<std::string> files(others.begin(), others.end());
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
        files.insert(entry->path());
    std::string state;
    for (const std::string& file : files) {
        struct stat status;
        if (::stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode))
            state += fmt::format("{} {}.{}\n", file, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return state;
}

class SecureShell : public RemoteShell {
public:
    explicit SecureShell(Settings settings) : settings_(std::move(settings)) {}

    Connection open(const Destination& destination, const RemoteCommand& remote,
                    Cancellation& cancellation) override {
        Request request{destination, ssh_config().resolve(destination), remote, cancellation};
        std::string why; // not libssh
        try {
            if (settings_.via != "ssh") request.login = plan_login(request.config, ssh_config().account());
        } catch (const NeedsSystemSsh& fallback) {
            if (settings_.via == "libssh") throw;
            why = fallback.what();
        }
        if (settings_.via == "libssh") return through_libssh(request);

        std::optional<FailureCache::Failure> earlier;
        if (failures_.may_have_any()) earlier = failures_.find(cache_key(request));
        if (earlier && earlier->ssh_too && settings_.is_relay) throw Error(earlier->reason);
        bool libssh_failed = earlier && request.login;
        if (libssh_failed) {
            why = fmt::format("{} (remembered in {})", earlier->reason, failures_.folder());
        } else if (request.login) {
            try {
                return through_libssh(request);
            } catch (const NeedsSystemSsh& fallback) {
                why = fallback.what();
                libssh_failed = dynamic_cast<const AbandonedConnection*>(&fallback) != nullptr;
                if (libssh_failed) failures_.store(cache_key(request), {why});
            }
        }
        if (!why.empty()) log::info("{}: not through libssh: {}", destination.host, why);
        try {
            Connection connection = through_ssh(request);
            if (earlier && earlier->ssh_too) failures_.erase(cache_key(request)); // the host has been mended
            connection.fallback_reason = why;
            return connection;
        } catch (const NoStarter& missing) {
            if (why.empty()) throw;
            if (libssh_failed) failures_.erase(cache_key(request)); // libssh is the only way
            if (earlier && request.login) return through_libssh(request);
            fail("{} ({})", why, missing.what());
        } catch (const LoginEnded& ended) {
            if ((libssh_failed || settings_.is_relay) && is_refusal(ended.what()))
                failures_.store(cache_key(request), {ended.what(), true});
            throw;
        }
    }

    void abandon() override { overdue_.cancel(); }

private:
    struct Request {
        const Destination& destination;
        const HostConfig config;
        const RemoteCommand& remote;
        Cancellation& cancellation;
        std::optional<Login> login; ///< If the configuration allows libssh.
    };

    const SshConfig& ssh_config() {
        const std::scoped_lock lock(config_mutex_);
        if (!config_) config_.emplace(settings_.ssh_options, own_account());
        return *config_;
    }

    /// All that a login depends on at this end.
    std::string cache_key(const Request& request) {
        std::string key = fmt::format("{}\n{}\n", settings_.via, request.destination.host);
        for (const auto& [keyword, values] : request.config.values)
            key += fmt::format("{} {}\n", keyword, joined(values, " "));
        std::vector<std::string> files;
        if (const std::optional<Login>& login = request.login) {
            files = login->identity_files;
            files.insert(files.end(), login->known_hosts_files.begin(), login->known_hosts_files.end());
            key += keys_.in_agents.of(login->agent_socket, request.cancellation);
        }
        return key + state_of_files(ssh_config().account().home + "/.ssh", files);
    }

    Connection through_libssh(const Request& request) {
        SshSession session =
            log_in(*request.login, keys_, request.remote.command, request.cancellation, overdue_);
        log::info("{}: logged in through libssh as {}, with {}", request.config.alias, request.login->user,
                  session.key_exchange());
        Connection connection = forward_channel(std::move(session));
        request.remote.await_agent(connection, Clock::now() + kLoginLimit);
        return connection;
    }

    Connection through_ssh(const Request& request) try {
        Connection connection = start_ssh(request);
        request.remote.await_agent(connection, Clock::now() + kLoginLimit);
        log::info("{}: logged in through ssh", request.destination.host);
        return connection;
    } catch (const LoginEnded& ended) {
        if (ended.what() != kConnectionDropped) throw;
        wait_for_terminal(); // logins that wait for the user may be what fills a jump host's MaxStartups
        throw ConnectionDropped(ended.what());
    }

    /// Returns once ssh has logged in, or has failed.
    Connection start_ssh(const Request& request) {
        const bool may_ask = !settings_.is_relay && !request.config.is_on("batchmode");
        for (Prompts prompts;;) {
            request.cancellation.sleep({});
            Fd terminal = may_ask && settings_.may_prompt ? prompts.renew() : Fd();
            const bool uses_askpass = may_ask && has_askpass(), asks = terminal || uses_askpass;
            const Deadline deadline = uses_askpass && !terminal ? kNever : Clock::now() + kLoginLimit;
            Connection connection =
                run_starter(ssh_command(request.destination, request.config, settings_.ssh_options,
                                        request.remote.command, asks),
                            explain_ssh, {std::move(terminal), request.config.is_on("controlpersist")});
            if (prompts.serve(connection.stream.get(), deadline, request.cancellation, overdue_))
                return connection;
        }
    }

    const Settings settings_;
    Cancellation overdue_;
    LocalKeys keys_;
    const FailureCache failures_{fmt::format("/tmp/yasmin-logins-{}", ::getuid())};
    std::mutex config_mutex_;
    std::optional<SshConfig> config_;
};

} // namespace

std::unique_ptr<RemoteShell> make_secure_shell(const Settings& settings) {
    return std::make_unique<SecureShell>(settings);
}

} // namespace yasmin::connect
