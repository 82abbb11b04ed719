#include "launcher/persistent/persistent_agent.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/host_identity.hpp"
#include "base/unix_socket.hpp"
#include "launcher/agent/reaper.hpp"
#include "launcher/agent/roles.hpp"
#include "launcher/persistent/mux_protocol.hpp"

namespace yasmin::persistent {
namespace {

/// The next spare is forked a little later, so as not to compete with the job that took the last.
constexpr Millis kSpareDelay{25};

/// In a forked child. It keeps nothing of the persistent agent's, whose connection must close when the
/// persistent agent goes.
[[noreturn]] void become_agent(int socket) {
    try {
        ::dup2(socket, STDIN_FILENO);
        ::dup2(::open("/dev/null", O_WRONLY), STDERR_FILENO);
        ::closefrom(STDERR_FILENO + 1);
        agent::fork_under_reaper();
        tree::Parent parent{{Fd(STDIN_FILENO)}};
        const protocol::Down role = agent::await_role(parent);
        agent::run_agent(std::move(parent), std::get<protocol::Assign>(role));
    } catch (const std::exception&) {
        ::_exit(kOwnFailure);
    }
    ::_exit(0);
}

class PersistentAgent {
public:
    PersistentAgent(EventLoop& loop, tree::Parent mux)
        : loop_(loop),
          mux_(loop, std::move(mux.streams.in), std::move(mux.streams.out),
               {[this](std::string_view frame) { from_mux(decode_mux_message(frame)); },
                [this] { loop_.stop(); }}),
          ticker_(loop, [this] { tick(); }),
          spare_timer_(loop, [this] { keep_a_spare(); }) {
        ticker_.every(protocol::kTick);
        send_message(mux_, {MuxMessage::Kind::kIdentity, 0, login_identity()});
        keep_a_spare();
    }

private:
    struct AgentChannel {
        std::int64_t channel = 0; ///< 0 for the spare.
        std::optional<FrameChannel> stream;
    };

    void from_mux(const MuxMessage& message) {
        switch (message.kind) {
            case MuxMessage::Kind::kOpen: return open(message.channel);
            case MuxMessage::Kind::kClose: agents_.erase(message.channel); return;
            case MuxMessage::Kind::kLeave: return loop_.stop();
            case MuxMessage::Kind::kIdentity:
            case MuxMessage::Kind::kHeartbeat: return;
            case MuxMessage::Kind::kFrame:
                if (const auto found = agents_.find(message.channel); found != agents_.end()) {
                    found->second->stream->send(message.frame);
                }
        }
    }

    void open(std::int64_t channel) {
        keep_a_spare();
        auto spare = agents_.extract(0);
        if (!spare) return send_message(mux_, {MuxMessage::Kind::kClose, channel});
        spare.key() = spare.mapped()->channel = channel;
        agents_.insert(std::move(spare));
        spare_timer_.once(kSpareDelay);
    }

    void keep_a_spare() {
        if (agents_.contains(0)) return;
        auto [ours, theirs] = make_socket_pair();
        const pid_t child = ::fork();
        if (child == 0) become_agent(theirs.get());
        if (child < 0) return;
        AgentChannel* spare = (agents_[0] = std::make_unique<AgentChannel>()).get();
        const auto received = [this, spare](std::string_view frame) {
            send_message(mux_, {MuxMessage::Kind::kFrame, spare->channel, frame});
        };
        const auto closed = [this, spare] {
            const std::int64_t channel = spare->channel;
            if (channel != 0) send_message(mux_, {MuxMessage::Kind::kClose, channel});
            agents_.erase(channel);
        };
        spare->stream.emplace(loop_, std::move(ours), Fd(), FrameChannel::Handlers{received, closed});
    }

    void tick() {
        if (mux_.take_activity()) heartbeat_.heard();
        if (heartbeat_.tick()) loop_.stop();
        send_message(mux_, {MuxMessage::Kind::kHeartbeat});
    }

    EventLoop& loop_;
    FrameChannel mux_;
    std::map<std::int64_t, std::unique_ptr<AgentChannel>> agents_;
    protocol::HeartbeatMonitor heartbeat_;
    Timer ticker_, spare_timer_;
};

} // namespace

void run_persistent_agent(tree::Parent mux) {
    ::prctl(PR_SET_NAME, "yasmin-persist");
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_IGN); // reapers need no reaping
    raise_descriptor_limit();
    EventLoop loop;
    const PersistentAgent persistent_agent(loop, std::move(mux));
    loop.run();
}

} // namespace yasmin::persistent
