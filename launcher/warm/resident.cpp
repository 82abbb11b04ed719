#include "launcher/warm/resident.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/unix_socket.hpp"
#include "launcher/agent/keeper.hpp"
#include "launcher/agent/roles.hpp"
#include "launcher/warm/hub_protocol.hpp"

namespace yasmin::warm {
namespace {

/// The next spare is forked a little later, so as not to compete with the job that took the last.
constexpr Millis kSpareDelay{25};

/// In a forked child. It keeps nothing of the resident's, whose link must close when the resident goes.
[[noreturn]] void become_agent(int socket) {
    try {
        ::dup2(socket, STDIN_FILENO);
        ::dup2(::open("/dev/null", O_WRONLY), STDERR_FILENO);
        ::closefrom(STDERR_FILENO + 1);
        agent::fork_under_keeper();
        tree::Parent parent{{Fd(STDIN_FILENO)}};
        const protocol::Down role = agent::await_role(parent);
        agent::run_agent(std::move(parent), std::get<protocol::Assign>(role));
    } catch (const std::exception&) {
        ::_exit(kOwnFailure);
    }
    ::_exit(0);
}

class Resident {
public:
    Resident(EventLoop& loop, tree::Parent hub)
        : loop_(loop),
          hub_(loop, std::move(hub.streams.in), std::move(hub.streams.out),
               {[this](std::string_view frame) { from_hub(decode_carried(frame)); },
                [this] { loop_.stop(); }}),
          ticker_(loop, [this] { tick(); }),
          spare_timer_(loop, [this] { keep_a_spare(); }) {
        ticker_.every(protocol::kTick);
        keep_a_spare();
    }

private:
    struct AgentLink {
        std::int64_t channel = 0; ///< 0 for the spare.
        std::optional<FrameChannel> link;
    };

    void from_hub(const Carried& carried) {
        switch (carried.kind) {
            case Carried::Kind::kOpen: return open(carried.channel);
            case Carried::Kind::kClose: agents_.erase(carried.channel); return;
            case Carried::Kind::kLeave: return loop_.stop();
            case Carried::Kind::kBeat: return;
            case Carried::Kind::kFrame:
                if (const auto found = agents_.find(carried.channel); found != agents_.end()) {
                    found->second->link->send(carried.frame);
                }
        }
    }

    void open(std::int64_t channel) {
        keep_a_spare();
        auto spare = agents_.extract(0);
        if (!spare) return carry(hub_, {Carried::Kind::kClose, channel});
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
        AgentLink* spare = (agents_[0] = std::make_unique<AgentLink>()).get();
        const auto received = [this, spare](std::string_view frame) {
            carry(hub_, {Carried::Kind::kFrame, spare->channel, frame});
        };
        const auto closed = [this, spare] {
            const std::int64_t channel = spare->channel;
            if (channel != 0) carry(hub_, {Carried::Kind::kClose, channel});
            agents_.erase(channel);
        };
        spare->link.emplace(loop_, std::move(ours), Fd(), FrameChannel::Handlers{received, closed});
    }

    void tick() {
        if (hub_.take_activity()) pulse_.heard();
        if (pulse_.tick()) loop_.stop();
        carry(hub_, {Carried::Kind::kBeat});
    }

    EventLoop& loop_;
    FrameChannel hub_;
    std::map<std::int64_t, std::unique_ptr<AgentLink>> agents_;
    protocol::Pulse pulse_;
    Timer ticker_, spare_timer_;
};

} // namespace

void run_resident(tree::Parent hub) {
    ::prctl(PR_SET_NAME, "yasmin-resident");
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_IGN); // keepers need no reaping
    raise_descriptor_limit();
    EventLoop loop;
    const Resident resident(loop, std::move(hub));
    loop.run();
}

} // namespace yasmin::warm
