#include "launcher/doctor/checker.hpp"

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/framing.hpp"
#include "base/signals.hpp"
#include "base/wire.hpp"
#include "launcher/connect/local.hpp"
#include "launcher/programs/installation.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::doctor {
namespace {

constexpr std::chrono::seconds kAnswerLimit{30};
/// With more hosts than this, each connects to a sample that is spread over the list.
constexpr std::size_t kMaxPeers = 32;
/// Logins that queue behind others say nothing about their host.
constexpr std::size_t kMaxTimedLogins = 32;

struct Interrupted {};

class Checker {
public:
    Checker(const Options& options, const Plan& plan)
        : options_(options), plan_(plan), agents_(plan.hosts.size()) {
        for (const HostPlan& host : plan.hosts)
            reports_.push_back({host.host.name, static_cast<int>(host.ranks.size())});
    }

    std::vector<HostReport> run() && {
        // The connectors must get to finish their logins, or sshd penalises this host.
        const SignalWatch interrupt(loop_, signal_set({SIGINT}),
                                    [](const signalfd_siginfo&) { throw Interrupted(); });
        const connect::Settings settings{plan_.via, options_.ssh_options, own_yrun(), options_.stage, true};
        const auto remote = connect::make_connector(loop_, settings);
        const auto local =
            connect::make_starter_connector(loop_, settings, [](auto&, const std::string& command) {
                return std::vector<std::string>{"/bin/sh", "-c", command};
            });
        reach(*remote, false);
        reach(*local, true);
        await_answers();
        test_connections();
        await_answers();
        return std::move(reports_);
    }

private:
    struct Agent {
        std::unique_ptr<connect::Session> session;
        std::optional<FrameChannel> channel;
        Timer timer;
        bool awaited = false;
        std::vector<std::size_t> peers;
    };

    void reach(connect::Connector& connector, bool local) {
        std::vector<std::size_t> indices;
        std::vector<connect::Destination> batch;
        for (std::size_t i = 0; i < reports_.size(); ++i) {
            const Host& host = plan_.hosts[i].host;
            connect::Destination destination{host.name, host.user, host.port};
            if ((plan_.via.empty() && connect::is_this_host(destination)) != local) continue;
            indices.push_back(i);
            batch.push_back(std::move(destination));
            set_awaited(i, true);
        }
        if (batch.empty()) return;
        connector.connect(std::move(batch), {[this, indices](std::size_t i, connect::Connection connection) {
                                                 on_connected(indices[i], std::move(connection));
                                             },
                                             [this, indices](std::size_t i, const std::string& reason) {
                                                 give_up(indices[i], "cannot be reached: " + reason);
                                             }});
    }

    void on_connected(std::size_t i, connect::Connection connection) {
        if (reports_.size() <= kMaxTimedLogins) reports_[i].login_time = EventLoop::now() - began_;
        reports_[i].fallback_reason = connection.fallback_reason;
        Agent& agent = agents_[i];
        agent.session = std::move(connection.session);
        agent.channel.emplace(
            loop_, std::move(connection.stream), Fd(),
            FrameChannel::Handlers{
                [this, i](std::string_view frame) { receive(i, frame); },
                [this, i] { give_up(i, "its agent ended: " + agents_[i].session->last_error()); }});
        agent.timer = Timer(loop_, [this, i] {
            give_up(i, fmt::format("no answer within {} s; does a file system hang?", kAnswerLimit.count()));
        });
        std::string frame;
        protocol::encode(protocol::CheckHost{wire::encode(CheckRequest{plan_.job, plan_.hosts[i]})}, frame);
        ask(i, frame);
    }

    void test_connections() {
        std::vector<std::size_t> answered;
        for (std::size_t i = 0; i < reports_.size(); ++i) {
            if (reports_[i].failure.empty()) answered.push_back(i);
        }
        if (answered.size() < 2) return;
        const std::size_t others = answered.size() - 1, count = std::min(others, kMaxPeers);
        for (std::size_t place = 0; place < answered.size(); ++place) {
            std::vector<ListenAddress> targets;
            for (std::size_t k = 0; k < count; ++k) {
                const std::size_t peer = answered[(place + 1 + k * others / count) % answered.size()];
                agents_[answered[place]].peers.push_back(peer);
                targets.push_back(reports_[peer].facts->listen_address);
            }
            ask(answered[place], wire::encode(targets));
        }
    }

    void ask(std::size_t i, std::string_view frame) {
        agents_[i].channel->send(frame);
        agents_[i].timer.once(kAnswerLimit);
        set_awaited(i, true);
    }

    void receive(std::size_t i, std::string_view frame) {
        HostReport& report = reports_[i];
        if (!report.facts) {
            report.facts = wire::decode<HostFacts>(frame);
        } else {
            const auto errors = wire::decode<std::vector<std::string>>(frame);
            for (std::size_t k = 0; k < errors.size(); ++k) {
                if (!errors[k].empty())
                    report.unreachable_peers.emplace_back(reports_[agents_[i].peers.at(k)].host, errors[k]);
            }
        }
        agents_[i].timer.stop();
        set_awaited(i, false);
    }

    void give_up(std::size_t i, std::string why) {
        reports_[i].failure = std::move(why);
        agents_[i].channel.reset();
        agents_[i].timer = {};
        set_awaited(i, false);
    }

    void set_awaited(std::size_t i, bool awaited) {
        if (agents_[i].awaited != awaited) awaited_ += awaited ? 1 : -1;
        agents_[i].awaited = awaited;
        if (awaited_ == 0) loop_.stop();
    }

    void await_answers() {
        while (awaited_ > 0) loop_.run();
    }

    const Options& options_;
    const Plan& plan_;
    EventLoop loop_;
    const Millis began_ = EventLoop::now();
    std::vector<HostReport> reports_;
    std::vector<Agent> agents_;
    int awaited_ = 0;
};

} // namespace

std::vector<HostReport> check_hosts(const Options& options, const Plan& plan) try {
    return Checker(options, plan).run();
} catch (const Interrupted&) {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
    fail("interrupted");
}

} // namespace yasmin::doctor
