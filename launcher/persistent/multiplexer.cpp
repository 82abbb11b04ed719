#include "launcher/persistent/multiplexer.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>

#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "launcher/connect/local.hpp"
#include "launcher/persistent/mux_protocol.hpp"
#include "launcher/protocol/heartbeat.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::persistent {
namespace {

/// A host that is down is tried again when a client asks, at most this often.
constexpr Millis kRetryPause{2000};
constexpr Millis kHaltWait{1500};

class Multiplexer {
public:
    Multiplexer(EventLoop& loop, const std::optional<MuxState>& inherited)
        : loop_(loop),
          yrun_(own_executable()),
          build_(build_stamp("/proc/self/exe")),
          listener_(listen_local(mux_socket_name(::geteuid()))),
          listener_watch_(loop, listener_.get(), [this](bool, bool) { accept(); }),
          ticker_(loop, [this] { tick(); }),
          halt_timer_(loop, [this] { leave(); }) {
        ticker_.every(protocol::kTick);
        if (inherited) boot(*inherited, true);
    }

private:
    struct HostEntry {
        BootedHost host;
        std::shared_ptr<connect::Connector> connector;
        bool listed = true,
             was_reached = false; ///< One that fails before it was ever reached is taken off the list.
        Millis tried = -kRetryPause;
        protocol::HeartbeatMonitor heartbeat;
        std::unique_ptr<connect::Session> session;
        std::optional<FrameChannel> channel;
    };

    struct Client {
        std::optional<FrameChannel> channel;
        HostEntry* entry = nullptr; ///< Once it is a connection to an agent.
        std::optional<Request::Kind> awaited;
    };

    // ---- Clients

    void accept() {
        while (Fd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
            if (peer_of(socket.get()).uid != ::geteuid()) continue;
            const std::int64_t id = ++last_client_;
            clients_[id].channel.emplace(
                loop_, std::move(socket), Fd(),
                FrameChannel::Handlers{[this, id](std::string_view frame) { from_client(id, frame); },
                                       [this, id] { disconnect(id); }});
        }
    }

    void from_client(std::int64_t id, std::string_view frame) {
        Client& client = clients_.at(id);
        if (client.entry) return send_message(*client.entry->channel, {MuxMessage::Kind::kFrame, id, frame});
        try {
            serve(id, client, wire::decode<Request>(frame));
        } catch (const Error&) {
            disconnect(id);
        }
    }

    void serve(std::int64_t id, Client& client, const Request& request) {
        if (request.kind == Request::Kind::kAgent) return open_agent(id, client, request.state.hosts);
        client.awaited = request.kind;
        if (request.kind == Request::Kind::kBoot) boot(request.state, false);
        if (request.kind == Request::Kind::kList) reconnect();
        if (request.kind == Request::Kind::kRetire || request.kind == Request::Kind::kHalt) {
            listener_watch_ = {};
            listener_.reset();
        }
        if (request.kind == Request::Kind::kHalt) {
            halt_timer_.once(kHaltWait);
            for (HostEntry& entry : entries_) {
                if (entry.channel) send_message(*entry.channel, {MuxMessage::Kind::kLeave});
            }
        }
        answer_clients();
    }

    void open_agent(std::int64_t id, Client& client, const std::vector<BootedHost>& wanted) {
        const auto found = wanted.empty() ? by_key_.end() : by_key_.find(key_of(wanted[0].destination()));
        if (found == by_key_.end() || !found->second->channel) return disconnect(id);
        client.entry = found->second;
        ++client.entry->host.jobs;
        send_message(*client.entry->channel, {MuxMessage::Kind::kOpen, id});
    }

    void disconnect(std::int64_t id) {
        if (HostEntry* entry = clients_.at(id).entry) {
            if (entry->channel) send_message(*entry->channel, {MuxMessage::Kind::kClose, id});
            --entry->host.jobs;
            last_use_ = EventLoop::now();
        }
        clients_.erase(id);
        if (clients_.empty() && (!listener_ || (by_key_.empty() && !entries_.empty()))) loop_.stop();
    }

    bool any_host_is(HostState state) const {
        return std::any_of(entries_.begin(), entries_.end(),
                           [state](const HostEntry& entry) { return entry.host.state == state; });
    }

    void answer_clients() {
        if (halt_timer_.running() && !any_host_is(HostState::kUp)) return leave();
        bool booted = false;
        for (auto& [id, client] : clients_) {
            if (!client.awaited || client.awaited == Request::Kind::kHalt) continue;
            if (client.awaited == Request::Kind::kBoot && any_host_is(HostState::kStarting)) continue;
            booted |= client.awaited == Request::Kind::kBoot;
            client.awaited.reset();
            client.channel->send(wire::encode(current_state()));
        }
        if (!booted) return;
        for (HostEntry& entry : entries_) {
            if (entry.was_reached || !entry.listed) continue;
            entry.listed = false;
            by_key_.erase(key_of(entry.host.destination()));
        }
    }

    void leave() {
        for (auto& [id, client] : clients_) {
            if (client.awaited) client.channel->send(wire::encode(current_state()));
        }
        loop_.stop();
    }

    MuxState current_state() const {
        MuxState state{build_, idle_limit_, ssh_options_};
        for (const HostEntry& entry : entries_) {
            if (entry.listed) state.hosts.push_back(entry.host);
        }
        return state;
    }

    // ---- Hosts

    void boot(const MuxState& wanted, bool was_reached) {
        idle_limit_ = wanted.idle_limit;
        ssh_options_ = wanted.ssh_options;
        last_use_ = EventLoop::now();
        const std::shared_ptr connector =
            connect::make_connector(loop_, {.ssh_options = ssh_options_, .agent_path = yrun_});
        for (const BootedHost& host : wanted.hosts) {
            HostEntry*& entry = by_key_[key_of(host.destination())];
            if (!entry) {
                const bool local = connect::is_this_host(host.destination());
                entry = &entries_.emplace_back();
                entry->host = {host.name, host.user, host.port};
                entry->host.state = local ? HostState::kLocal : HostState::kDown;
                entry->was_reached = was_reached || local;
            }
            entry->host.slots = host.slots;
            entry->host.listing = host.listing;
            if (entry->host.state != HostState::kDown) continue;
            entry->connector = connector;
            entry->tried = -kRetryPause;
        }
        reconnect();
    }

    void reconnect() {
        for (HostEntry& entry : entries_) {
            if (entry.host.state != HostState::kDown || !entry.listed || !listener_) continue;
            if (EventLoop::now() - entry.tried < kRetryPause) continue;
            entry.host.state = HostState::kStarting;
            const auto connected = [this, &entry](std::size_t, connect::Connection connection) {
                attach(entry, std::move(connection));
            };
            const auto failed = [this, &entry](std::size_t, std::string reason) {
                entry.tried = EventLoop::now();
                lose(entry, std::move(reason));
            };
            entry.connector->connect({entry.host.destination()}, {connected, failed});
        }
    }

    void attach(HostEntry& entry, connect::Connection connection) {
        const auto closed = [this, &entry] { lose(entry, connect::why_closed(entry.session.get())); };
        entry.session = std::move(connection.session);
        entry.channel.emplace(loop_, std::move(connection.stream), Fd(),
                              FrameChannel::Handlers{[this, &entry](std::string_view frame) {
                                                         from_agent(entry, decode_mux_message(frame));
                                                     },
                                                     closed});
        entry.channel->send_with([](std::string& out) { protocol::encode(protocol::Persist{}, out); });
        entry.tried = EventLoop::now();
        entry.heartbeat.heard();
        entry.was_reached = true;
        entry.host.state = HostState::kUp;
        entry.host.detail.clear();
        answer_clients();
    }

    void from_agent(HostEntry& entry, const MuxMessage& message) {
        if (message.kind == MuxMessage::Kind::kIdentity) entry.host.detail = message.frame;
        const auto client = clients_.find(message.channel);
        if (client == clients_.end()) return;
        if (message.kind == MuxMessage::Kind::kFrame) return client->second.channel->send(message.frame);
        client->second.channel->when_sent([this, id = message.channel] { disconnect(id); });
    }

    void lose(HostEntry& entry, std::string reason) {
        entry.channel.reset();
        entry.session.reset();
        entry.host.state = HostState::kDown;
        entry.host.detail = std::move(reason);
        for (auto client = clients_.begin(); client != clients_.end();) {
            const auto& [id, state] = *client++;
            if (state.entry == &entry) disconnect(id);
        }
        answer_clients();
        if (entry.was_reached) reconnect();
    }

    void tick() {
        for (HostEntry& entry : entries_) {
            if (!entry.channel) continue;
            if (entry.channel->take_activity()) entry.heartbeat.heard();
            send_message(*entry.channel, {MuxMessage::Kind::kHeartbeat});
            if (entry.heartbeat.tick())
                lose(entry, fmt::format("no answer for {} s", protocol::kHeartbeatTimeout.count()));
        }
        if (clients_.empty() && EventLoop::now() - last_use_ >= idle_limit_) loop_.stop();
    }

    EventLoop& loop_;
    const std::string yrun_, build_;
    Fd listener_; ///< Closed once the multiplexer is on its way out.
    FdWatch listener_watch_;
    std::deque<HostEntry> entries_;
    std::map<std::string, HostEntry*> by_key_;
    std::map<std::int64_t, Client> clients_; ///< A client's number is its channel.
    std::int64_t last_client_ = 0;
    std::vector<std::string> ssh_options_;
    std::chrono::seconds idle_limit_{30}; ///< Until a boot says otherwise.
    Millis last_use_ = EventLoop::now();
    Timer ticker_, halt_timer_;
};

} // namespace

void run_multiplexer() {
    ::prctl(PR_SET_NAME, "yasmin-mux");
    std::signal(SIGPIPE, SIG_IGN);
    raise_descriptor_limit();
    checked(::chdir("/"), "/");
    EventLoop loop;
    const Multiplexer mux(loop, query_mux({Request::Kind::kRetire}));
    ::dup2(STDOUT_FILENO, STDERR_FILENO);
    loop.run();
}

} // namespace yasmin::persistent
