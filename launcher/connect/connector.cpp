#include "launcher/connect/connector.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <optional>
#include <random>

#include "base/event_loop.hpp"
#include "base/log.hpp"
#include "base/thread.hpp"
#include "launcher/connect/agent_start.hpp"
#include "launcher/connect/manager_connector.hpp"
#include "launcher/connect/ssh/secure_shell.hpp"
#include "launcher/connect/starter.hpp"
#include "launcher/connect/step_splitter.hpp"

namespace yasmin::connect {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxLoginsAtOnce = 64;
constexpr int kMaxTries = 9; // about 6 seconds of pauses in all
/// From a login's start. One that takes longer is stuck, and its penalty lapses before another can add to it.
constexpr auto kTimeToAuthenticate = 3s;

/// Grows with each try, and differs between the hosts that one jump host turned away together.
Clock::duration pause_after(int tries) {
    const Clock::duration longest = std::min(50ms * (1 << (tries - 1)), 2000ms);
    std::random_device random;
    return longest / 2 + longest / 2 * (random() % 1024) / 1024;
}

/// Runs each login on a thread, since name lookup, ssh-agent and the starters all block.
class ThreadedConnector : public Connector {
public:
    ThreadedConnector(EventLoop& loop, Settings settings, std::unique_ptr<RemoteShell> shell)
        : loop_(loop), settings_(std::move(settings)), shell_(std::move(shell)) {}

    ~ThreadedConnector() override {
        *wanted_ = false;
        cancellation_.cancel();
        std::unique_lock lock(mutex_);
        waiting_.clear();
        const Deadline deadline = newest_login_.load() + kTimeToAuthenticate;
        if (working_ > 0 && Clock::now() < deadline) log::info("letting logins finish");
        idle_.wait_until(lock, deadline, [this] { return working_ == 0; });
        lock.unlock();
        shell_->abandon();
        for (std::thread& worker : workers_) worker.join();
    }

    void connect(std::vector<Destination> batch, Outcomes outcomes) override {
        const auto shared = std::make_shared<const Outcomes>(std::move(outcomes));
        const std::scoped_lock lock(mutex_);
        if (working_ == 0) {
            for (std::thread& worker : std::exchange(workers_, {})) worker.join();
        }
        for (std::size_t i = 0; i < batch.size(); ++i) {
            waiting_.push_back({std::move(batch[i]), i, shared});
            if (working_ == kMaxLoginsAtOnce) continue;
            workers_.push_back(start_thread([this] { work(); }));
            ++working_;
        }
    }

private:
    struct Request {
        Destination destination;
        std::size_t index;
        std::shared_ptr<const Outcomes> outcomes;
    };

    std::optional<Request> next_request() {
        const std::scoped_lock lock(mutex_);
        if (waiting_.empty()) {
            if (--working_ == 0) idle_.notify_one();
            return std::nullopt;
        }
        Request request = std::move(waiting_.front());
        waiting_.pop_front();
        return request;
    }

    void work() {
        while (std::optional<Request> request = next_request()) {
            auto connection = std::make_shared<Connection>();
            std::string reason;
            try {
                *connection = log_in_to(request->destination);
            } catch (const Cancelled&) {
                continue;
            } catch (const std::exception& error) {
                reason = error.what();
            }
            loop_.post(
                [wanted = wanted_, done = std::move(*request), connection = std::move(connection), reason] {
                    if (!*wanted) return;
                    if (connection->stream)
                        return done.outcomes->connected(done.index, std::move(*connection));
                    done.outcomes->failed(done.index, reason);
                });
        }
    }

    Connection log_in_to(const Destination& destination) {
        if (destination.host.starts_with('-') || destination.user.starts_with('-')) {
            fail("the name of a host or user cannot start with \"-\"");
        }
        AgentSource source = AgentSource::kInstalled;
        for (int tries = 1;; ++tries) {
            try {
                newest_login_ = Clock::now();
                cancellation_.sleep({}); // only now, so that the destructor knows of every login
                return shell_->open(destination, agent_command(settings_, source, cancellation_),
                                    cancellation_);
            } catch (const IncompatibleAgent& incompatible) {
                log::info("{}: {}; sending a copy of ours", destination.host, incompatible.what());
                source = AgentSource::kCopied;
            } catch (const ConnectionDropped& dropped) {
                if (tries >= kMaxTries) throw;
                log::info("{}: {}; trying again", destination.host, dropped.what());
                cancellation_.sleep(pause_after(tries));
            }
        }
    }

    EventLoop& loop_;
    const Settings settings_;
    const std::unique_ptr<RemoteShell> shell_;
    Cancellation cancellation_;
    std::shared_ptr<bool> wanted_ = std::make_shared<bool>(true); // read and written on the loop only
    std::vector<std::thread> workers_;
    std::atomic<Deadline> newest_login_; ///< When it began.

    std::mutex mutex_;
    std::condition_variable idle_;
    std::deque<Request> waiting_;
    std::size_t working_ = 0;
};

} // namespace

std::unique_ptr<Connector> make_connector(EventLoop& loop, Settings settings) {
    if (const Manager* manager = find_manager(settings.via)) {
        const bool splits = settings.keep_going && manager->step_starter;
        std::unique_ptr<Connector> connector = make_manager_connector(loop, std::move(settings), *manager);
        return splits ? make_step_splitter(std::move(connector)) : std::move(connector);
    }
    if (settings.via == "rsh") return make_starter_connector(loop, std::move(settings), rsh_command);
    std::unique_ptr<RemoteShell> shell = make_secure_shell(settings);
    return std::make_unique<ThreadedConnector>(loop, std::move(settings), std::move(shell));
}

std::unique_ptr<Connector> make_starter_connector(EventLoop& loop, Settings settings, StarterCommand starter,
                                                  StarterTraits traits) {
    return std::make_unique<ThreadedConnector>(loop, std::move(settings),
                                               make_starter_shell(std::move(starter), std::move(traits)));
}

} // namespace yasmin::connect
