#include "launcher/connect/manager_connector.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "launcher/connect/callback.hpp"
#include "launcher/connect/callback_listener.hpp"
#include "launcher/connect/greeting.hpp"
#include "launcher/connect/starter_process.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin::connect {
namespace {

using namespace std::chrono_literals;

constexpr const char* kSecretVariable = "YASMIN_CALL_BACK_SECRET";

class CallbackSession final : public Session {
public:
    CallbackSession(std::shared_ptr<StarterProcess> run, int stream)
        : run_(std::move(run)), stream_(duplicate(stream)) {}
    /// The agent must hear of it before the starter is waited for.
    ~CallbackSession() override { ::shutdown(stream_.get(), SHUT_RDWR); }

    std::string last_error() override { return run_->last_error(); }

private:
    std::shared_ptr<StarterProcess> run_;
    Fd stream_;
};

/// Starts the agents of one call to `connect`, and waits for them to connect back.
class Batch {
public:
    Batch(EventLoop& loop, const std::vector<Destination>& destinations, Outcomes outcomes)
        : loop_(loop), outcomes_(std::move(outcomes)), reporter_(loop, [this] { report_failure(); }) {
        for (std::size_t i = 0; i < destinations.size(); ++i) awaited_[destinations[i].host] = {i};
    }

    void start(const Manager& manager, const std::string& agent, const StepOptions& options) {
        try {
            const std::string secret =
                manager.step_starter ? random_hex(32) : std::string(variable(manager.job_secret));
            listener_.emplace(loop_, secret, awaited_.size(),
                              [this](const std::string& name, const std::string& version, Fd stream) {
                                  on_connected(name, version, std::move(stream));
                              });
            if (manager.step_starter) return start_step(*manager.step_starter, agent, secret, options);
            start_each(manager, agent);
        } catch (const Error& error) {
            give_up_on(nullptr, error.what());
        }
    }

private:
    struct Running {
        std::shared_ptr<StarterProcess> run;
        FdWatch watch;
        Timer poll_timer;
        std::size_t missing = 0;
    };
    struct Awaited {
        std::size_t index;
        Running* starter = nullptr;
    };

    void start_step(const StepStarter& step, const std::string& agent, const std::string& secret,
                    const StepOptions& options) {
        std::vector<std::string> hosts;
        for (const auto& awaited : awaited_) hosts.push_back(awaited.first);

        const CallbackAddress call{fmt::format("@{}", step.launcher_address),
                                   std::to_string(listener_->port()), fmt::format("@{}", step.own_name),
                                   fmt::format("@{}", kSecretVariable)};
        std::vector<std::string> variables = {call.as_variable(),
                                              fmt::format("{}={}", kSecretVariable, secret)};
        if (options.task_per_rank) variables.push_back(fmt::format("{}={}", kTasksVariable, random_hex(8)));
        for (Step& one : step.steps(hosts, {agent, std::string(kAgentFlag)}, variables, options))
            run(std::move(one.command), &step, one.hosts);
    }

    void start_each(const Manager& manager, const std::string& agent) {
        for (const auto& awaited : awaited_) {
            const std::string& host = awaited.first;
            const CallbackAddress call{own_host_name(), std::to_string(listener_->port()), host,
                                       fmt::format("@{}", manager.job_secret)};
            Command command{manager.start_on_host(host)};
            command.argv.insert(command.argv.end(),
                                {"/usr/bin/env", call.as_variable(), agent, std::string(kAgentFlag)});
            run(std::move(command), nullptr, {host});
        }
    }

    void run(Command command, const StepStarter* step, const std::vector<std::string>& hosts) {
        log::info("starting {} agent(s): {}", hosts.size(), joined(command.argv, " "));
        Running& starter = running_.emplace_back(Running{
            std::make_shared<StarterProcess>(std::move(command), step, exiting_), {}, {}, hosts.size()});
        for (const std::string& host : hosts) awaited_[host].starter = &starter;
        starter.poll_timer = Timer(loop_, [this, &starter] { check_starter(starter); });
        starter.watch = FdWatch(loop_, starter.run->output(), [this, &starter](bool, bool) {
            if (starter.run->drain()) starter.watch = {};
            check_starter(starter);
        });
    }

    /// The end of its output comes a moment before its own end, or long before if it closed it.
    void check_starter(Running& starter) {
        if (starter.missing == 0) return;
        if (starter.run->has_ended() || !starter.run->error_message().empty()) {
            const std::string words = starter.run->last_error();
            give_up_on(&starter, words.empty() ? "its agent ended before it called back" : words);
        } else if (!starter.watch) {
            starter.poll_timer.once(10ms);
        }
    }

    void on_connected(const std::string& name, const std::string& version, Fd stream) {
        const auto found = awaited_.find(name);
        if (found == awaited_.end()) return;
        const Awaited awaited = found->second;
        awaited_.erase(found);
        if (awaited_.empty()) listener_.reset();
        if (--awaited.starter->missing == 0) awaited.starter->run->all_connected();
        if (version != YASMIN_VERSION) {
            return outcomes_.failed(awaited.index, fmt::format("its yrun is version {}, and this one is {}",
                                                               last_line(version), YASMIN_VERSION));
        }
        auto session = std::make_unique<CallbackSession>(awaited.starter->run, stream.get());
        outcomes_.connected(awaited.index, {std::move(stream), std::move(session)});
    }

    /// Null stands for every starter. A host that the reason names is reported first.
    void give_up_on(const Running* starter, const std::string& reason) {
        std::erase_if(awaited_, [&](const auto& awaited) {
            if (starter && awaited.second.starter != starter) return false;
            const bool named =
                contains(reason, " " + awaited.first + ":") || contains(reason, "-" + awaited.first + ":");
            failures_.insert(named ? failures_.begin() : failures_.end(), {awaited.second.index, reason});
            return true;
        });
        if (awaited_.empty()) listener_.reset();
        if (!failures_.empty()) reporter_.once(0ms);
    }

    /// One at a time, since the listener may destroy the connector.
    void report_failure() {
        const auto [index, reason] = failures_.front();
        failures_.pop_front();
        if (!failures_.empty()) reporter_.once(0ms);
        outcomes_.failed(index, reason);
    }

    EventLoop& loop_;
    Outcomes outcomes_;
    std::shared_ptr<ExitingStarters> exiting_ = std::make_shared<ExitingStarters>();
    std::list<Running> running_;
    std::map<std::string, Awaited> awaited_;
    std::optional<CallbackListener> listener_;
    std::list<std::pair<std::size_t, std::string>> failures_;
    Timer reporter_;
};

class CallbackConnector final : public Connector {
public:
    CallbackConnector(EventLoop& loop, const Settings& settings, const Manager& manager)
        : loop_(loop),
          agent_(settings.agent_path.empty() ? own_yrun() : settings.agent_path),
          manager_(manager),
          options_(settings.step) {}

    void connect(std::vector<Destination> batch, Outcomes outcomes) override {
        if (batch.empty()) return;
        batches_.emplace_back(loop_, batch, std::move(outcomes)).start(manager_, agent_, options_);
        options_.task_per_rank = false; // later hosts are for ranks that are spawned
    }

private:
    EventLoop& loop_;
    std::string agent_;
    const Manager& manager_;
    StepOptions options_;
    std::list<Batch> batches_;
};

} // namespace

std::unique_ptr<Connector> make_manager_connector(EventLoop& loop, Settings settings,
                                                  const Manager& manager) {
    if (manager.step_starter || (manager.job_secret && !variable(manager.job_secret).empty())) {
        return std::make_unique<CallbackConnector>(loop, settings, manager);
    }
    return make_starter_connector(loop, std::move(settings),
                                  [&manager](const Destination& destination, const std::string& command) {
                                      std::vector<std::string> argv = manager.start_on_host(destination.host);
                                      argv.push_back(command);
                                      return argv;
                                  },
                                  {.must_end_by_itself = true, .busy = std::string(manager.busy_starter)});
}

} // namespace yasmin::connect
