#include "launcher/warm/hub.hpp"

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
#include "launcher/protocol/messages.hpp"
#include "launcher/protocol/pulse.hpp"
#include "launcher/warm/hub_protocol.hpp"

namespace yasmin::warm {
namespace {

/// A host that is down is tried again when a client asks, at most this often.
constexpr Millis kRetryPause{2000};
constexpr Millis kHaltWait{1500};

class Hub {
public:
    Hub(EventLoop& loop, const std::optional<Roster>& inherited)
        : loop_(loop),
          yrun_(own_executable()),
          build_(build_stamp("/proc/self/exe")),
          listener_(listen_local(hub_name(::geteuid()))),
          listener_watch_(loop, listener_.get(), [this](bool, bool) { accept(); }),
          ticker_(loop, [this] { tick(); }),
          halt_timer_(loop, [this] { leave(); }) {
        ticker_.every(protocol::kTick);
        if (inherited) boot(*inherited, true);
    }

private:
    struct Station {
        BootedHost host;
        std::shared_ptr<connect::Connector> connector;
        bool listed = true, proven = false; ///< One that fails before it is proven is taken off the list.
        Millis tried = -kRetryPause;
        protocol::Pulse pulse;
        std::unique_ptr<connect::Carrier> carrier;
        std::optional<FrameChannel> link;
    };

    struct Client {
        std::optional<FrameChannel> link;
        Station* station = nullptr; ///< Once it is a link to an agent.
        std::optional<Request::Kind> awaited;
    };

    // ---- Clients

    void accept() {
        while (Fd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
            if (peer_of(socket.get()).uid != ::geteuid()) continue;
            const std::int64_t id = ++last_client_;
            clients_[id].link.emplace(
                loop_, std::move(socket), Fd(),
                FrameChannel::Handlers{[this, id](std::string_view frame) { from_client(id, frame); },
                                       [this, id] { dismiss(id); }});
        }
    }

    void from_client(std::int64_t id, std::string_view frame) {
        Client& client = clients_.at(id);
        if (client.station) return carry(*client.station->link, {Carried::Kind::kFrame, id, frame});
        try {
            serve(id, client, wire::decode<Request>(frame));
        } catch (const Error&) {
            dismiss(id);
        }
    }

    void serve(std::int64_t id, Client& client, const Request& request) {
        if (request.kind == Request::Kind::kAgent) return open_agent(id, client, request.roster.hosts);
        client.awaited = request.kind;
        if (request.kind == Request::Kind::kBoot) boot(request.roster, false);
        if (request.kind == Request::Kind::kList) revive();
        if (request.kind == Request::Kind::kRetire || request.kind == Request::Kind::kHalt) {
            listener_watch_ = {};
            listener_.reset();
        }
        if (request.kind == Request::Kind::kHalt) {
            halt_timer_.once(kHaltWait);
            for (Station& station : stations_) {
                if (station.link) carry(*station.link, {Carried::Kind::kLeave});
            }
        }
        answer_clients();
    }

    void open_agent(std::int64_t id, Client& client, const std::vector<BootedHost>& wanted) {
        const auto found = wanted.empty() ? by_key_.end() : by_key_.find(key_of(wanted[0].destination()));
        if (found == by_key_.end() || !found->second->link) return dismiss(id);
        client.station = found->second;
        ++client.station->host.jobs;
        carry(*client.station->link, {Carried::Kind::kOpen, id});
    }

    void dismiss(std::int64_t id) {
        if (Station* station = clients_.at(id).station) {
            if (station->link) carry(*station->link, {Carried::Kind::kClose, id});
            --station->host.jobs;
            last_use_ = EventLoop::now();
        }
        clients_.erase(id);
        if (clients_.empty() && (!listener_ || (by_key_.empty() && !stations_.empty()))) loop_.stop();
    }

    bool any_host_is(HostState state) const {
        return std::any_of(stations_.begin(), stations_.end(),
                           [state](const Station& station) { return station.host.state == state; });
    }

    void answer_clients() {
        if (halt_timer_.running() && !any_host_is(HostState::kUp)) return leave();
        bool booted = false;
        for (auto& [id, client] : clients_) {
            if (!client.awaited || client.awaited == Request::Kind::kHalt) continue;
            if (client.awaited == Request::Kind::kBoot && any_host_is(HostState::kStarting)) continue;
            booted |= client.awaited == Request::Kind::kBoot;
            client.awaited.reset();
            client.link->send(wire::encode(roster()));
        }
        if (!booted) return;
        for (Station& station : stations_) {
            if (station.proven || !station.listed) continue;
            station.listed = false;
            by_key_.erase(key_of(station.host.destination()));
        }
    }

    void leave() {
        for (auto& [id, client] : clients_) {
            if (client.awaited) client.link->send(wire::encode(roster()));
        }
        loop_.stop();
    }

    Roster roster() const {
        Roster roster{build_, idle_limit_, ssh_options_};
        for (const Station& station : stations_) {
            if (station.listed) roster.hosts.push_back(station.host);
        }
        return roster;
    }

    // ---- Hosts

    void boot(const Roster& wanted, bool proven) {
        idle_limit_ = wanted.idle_limit;
        ssh_options_ = wanted.ssh_options;
        last_use_ = EventLoop::now();
        const std::shared_ptr connector =
            connect::make_connector(loop_, {.ssh_options = ssh_options_, .agent_path = yrun_});
        for (const BootedHost& host : wanted.hosts) {
            Station*& station = by_key_[key_of(host.destination())];
            if (!station) {
                const bool local = connect::is_this_host(host.destination());
                station = &stations_.emplace_back();
                station->host = {host.name, host.user, host.port};
                station->host.state = local ? HostState::kLocal : HostState::kDown;
                station->proven = proven || local;
            }
            station->host.slots = host.slots;
            station->host.listing = host.listing;
            if (station->host.state != HostState::kDown) continue;
            station->connector = connector;
            station->tried = -kRetryPause;
        }
        revive();
    }

    void revive() {
        for (Station& station : stations_) {
            if (station.host.state != HostState::kDown || !station.listed || !listener_) continue;
            if (EventLoop::now() - station.tried < kRetryPause) continue;
            station.host.state = HostState::kStarting;
            const auto connected = [this, &station](std::size_t, connect::Link link) {
                attach(station, std::move(link));
            };
            const auto failed = [this, &station](std::size_t, std::string reason) {
                station.tried = EventLoop::now();
                lose(station, std::move(reason));
            };
            station.connector->connect({station.host.destination()}, {connected, failed});
        }
    }

    void attach(Station& station, connect::Link link) {
        const auto closed = [this, &station] { lose(station, connect::why_closed(station.carrier.get())); };
        station.carrier = std::move(link.carrier);
        station.link.emplace(
            loop_, std::move(link.stream), Fd(),
            FrameChannel::Handlers{[this](std::string_view frame) { from_resident(decode_carried(frame)); },
                                   closed});
        station.link->send_with([](std::string& out) { protocol::encode(protocol::Reside{}, out); });
        station.tried = EventLoop::now();
        station.pulse.heard();
        station.proven = true;
        station.host.state = HostState::kUp;
        station.host.trouble.clear();
        answer_clients();
    }

    void from_resident(const Carried& carried) {
        const auto client = clients_.find(carried.channel);
        if (client == clients_.end()) return;
        if (carried.kind == Carried::Kind::kFrame) return client->second.link->send(carried.frame);
        client->second.link->when_sent([this, id = carried.channel] { dismiss(id); });
    }

    void lose(Station& station, std::string reason) {
        station.link.reset();
        station.carrier.reset();
        station.host.state = HostState::kDown;
        station.host.trouble = std::move(reason);
        for (auto client = clients_.begin(); client != clients_.end();) {
            const auto& [id, state] = *client++;
            if (state.station == &station) dismiss(id);
        }
        answer_clients();
        if (station.proven) revive();
    }

    void tick() {
        for (Station& station : stations_) {
            if (!station.link) continue;
            if (station.link->take_activity()) station.pulse.heard();
            carry(*station.link, {Carried::Kind::kBeat});
            if (station.pulse.tick())
                lose(station, fmt::format("no answer for {} s", protocol::kSilence.count()));
        }
        if (clients_.empty() && EventLoop::now() - last_use_ >= idle_limit_) loop_.stop();
    }

    EventLoop& loop_;
    const std::string yrun_, build_;
    Fd listener_; ///< Closed once the hub is on its way out.
    FdWatch listener_watch_;
    std::deque<Station> stations_;
    std::map<std::string, Station*> by_key_;
    std::map<std::int64_t, Client> clients_; ///< A client's number is its channel.
    std::int64_t last_client_ = 0;
    std::vector<std::string> ssh_options_;
    std::chrono::seconds idle_limit_{30}; ///< Until a boot says otherwise.
    Millis last_use_ = EventLoop::now();
    Timer ticker_, halt_timer_;
};

} // namespace

void run_hub() {
    ::prctl(PR_SET_NAME, "yasmin-hub");
    std::signal(SIGPIPE, SIG_IGN);
    raise_descriptor_limit();
    checked(::chdir("/"), "/");
    EventLoop loop;
    const Hub hub(loop, ask_hub({Request::Kind::kRetire}));
    ::dup2(STDOUT_FILENO, STDERR_FILENO);
    loop.run();
}

} // namespace yasmin::warm
