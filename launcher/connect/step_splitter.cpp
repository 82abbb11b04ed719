#include "launcher/connect/step_splitter.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "base/log.hpp"

namespace yasmin::connect {
namespace {

constexpr std::size_t kMaxParts = 32;

class StepSplitter final : public Connector {
public:
    explicit StepSplitter(std::unique_ptr<Connector> steps) : inner_(std::move(steps)) {}

    void connect(std::vector<Destination> batch, Outcomes outcomes) override {
        std::vector<Host> hosts;
        hosts.reserve(batch.size());
        for (Destination& destination : batch) hosts.push_back({std::move(destination), hosts.size()});
        start(std::move(hosts), std::make_shared<const Outcomes>(std::move(outcomes)));
    }

private:
    struct Host {
        Destination destination;
        std::size_t index; ///< In the caller's batch.
    };
    struct Step {
        std::vector<Host> hosts; ///< Empty once it is given up.
        std::shared_ptr<const Outcomes> outcomes;
        std::map<std::size_t, Connection> connections;
    };

    void start(std::vector<Host> hosts, std::shared_ptr<const Outcomes> outcomes) {
        if (hosts.empty()) return;
        Step& step = steps_.emplace_back(Step{std::move(hosts), std::move(outcomes)});
        std::vector<Destination> batch;
        batch.reserve(step.hosts.size());
        for (const Host& host : step.hosts) batch.push_back(host.destination);
        inner_->connect(std::move(batch), {[&step](std::size_t i, Connection connection) {
                                               hold(step, i, std::move(connection));
                                           },
                                           [this, &step](std::size_t, const std::string& reason) {
                                               if (step.hosts.size() == 1)
                                                   return step.outcomes->failed(step.hosts[0].index, reason);
                                               split(step, reason);
                                           }});
    }

    static void hold(Step& step, std::size_t place, Connection connection) {
        if (step.hosts.empty()) return;
        step.connections[place] = std::move(connection);
        if (step.connections.size() < step.hosts.size()) return;
        for (auto& [i, made] : std::exchange(step.connections, {}))
            step.outcomes->connected(step.hosts[i].index, std::move(made));
    }

    void split(Step& step, const std::string& reason) {
        const std::vector<Host> hosts = std::exchange(step.hosts, {});
        if (hosts.empty()) return;
        log::info("splitting a step of {} hosts: {}", hosts.size(), reason);
        std::vector<Host> answered, others;
        for (std::size_t i = 0; i < hosts.size(); ++i)
            (step.connections.contains(i) ? answered : others).push_back(hosts[i]);
        step.connections.clear();
        start(std::move(answered), step.outcomes);
        std::vector<std::vector<Host>> parts(std::min(others.size(), kMaxParts));
        for (std::size_t i = 0; i < others.size(); ++i)
            parts[i * parts.size() / others.size()].push_back(others[i]);
        for (std::vector<Host>& part : parts) start(std::move(part), step.outcomes);
    }

    std::unique_ptr<Connector> inner_;
    std::list<Step> steps_; // go first: the agents must be hung up on before their starters are waited for
};

} // namespace

std::unique_ptr<Connector> make_step_splitter(std::unique_ptr<Connector> steps) {
    return std::make_unique<StepSplitter>(std::move(steps));
}

} // namespace yasmin::connect
