// The part of TcpEndpoint that checks its peers at every tick: it notices stalled links, reconnects the
// paths that have none, and declares a node lost. A peer that is idle and reachable costs no ticks.
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/scheduling.hpp"
#include "runtime/transport/tcp/sockets.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr Duration kTick = 50ms;
// A new attempt finds a link that has come back sooner than the kernel's ever rarer retries of the old one.
constexpr Duration kConnectTimeout = 1s;
// A firewall that is being reloaded may refuse for a moment.
constexpr Duration kRefusalTimeout = 1s;

bool is_stalled(const Link* link) { return link->watchdog.health() == Watchdog::Health::stalled; }

void set_period(const Fd& timer, Duration period) {
    const itimerspec times{to_timespec(period), to_timespec(period)};
    timerfd_settime(timer.get(), 0, &times, nullptr);
}

} // namespace

void TcpEndpoint::watch(Peer& peer) {
    if (watched_.empty()) set_period(timer_, kTick);
    watched_.push_back(&peer);
    peer.watched = true;
}

void TcpEndpoint::check_watched() {
    std::uint64_t ticks = 0;
    if (read(timer_.get(), &ticks, sizeof ticks) < 0) return;
    const Time now = Clock::now();
    std::erase_if(watched_, [&](Peer* other) { return !(other->watched = check_peer(*other, now)); });
    if (watched_.empty()) set_period(timer_, 0s);
}

/// Tells whether the peer needs further ticks.
bool TcpEndpoint::check_peer(Peer& peer, Time now) {
    if (peer.gone) return false;
    const bool outstanding = peer.links.check_health(now);
    for (const Link* link : peer.links.all()) {
        if (is_stalled(link)) report_stall(peer, link->own_interface(), link->other_interface());
    }
    reconnect_paths(peer, now);
    if (outstanding || peer.stream.next_packet()) mark_for_flush(peer); // its links may have changed roles
    if (std::exchange(peer.active, false) || outstanding || !peer.connecting.empty() ||
        peer.unreachable_since != Time{})
        return true;

    // Neither side is to hold buffers for a stream that has paused.
    for (Link* link : peer.links.all()) link->free_input();
    if (!peer.links.all().empty() && peer.stream.acknowledge_soon()) mark_for_flush(peer);
    return false;
}

void TcpEndpoint::reconnect_paths(Peer& peer, Time now) {
    if (peer.gone || !peer.may_connect() || peer.has_disconnected()) {
        peer.unreachable_since = {};
        return;
    }
    check_reachability(peer, now);
    const bool reachable = peer.unreachable_since == Time{};
    if (peer.gone || (closing_ && reachable)) return;

    for (std::uint32_t index = 0; index < peer.paths.size(); ++index) {
        Path& path = peer.paths[index];
        const auto serves = [&](const Link* link) {
            return link->other_interface() == index && !is_stalled(link);
        };
        if (std::any_of(peer.links.all().begin(), peer.links.all().end(), serves)) {
            path.down_since = {};
            continue;
        }
        if (path.down_since == Time{}) path.down_since = now;
        const bool unanswered = path.failure != 0 && (reachable || path.failure != ECONNREFUSED);
        if (path.has_worked && unanswered && now - path.down_since >= Watchdog::kStalledAfter)
            report_stall(peer, path.own_interface, index);

        bool is_connecting = false;
        for (Link* attempt : peer.connecting) {
            if (!serves(attempt)) continue;
            is_connecting = true;
            if (now - path.last_attempt > kConnectTimeout && !tcp_state_of(attempt->socket()).connected)
                drop(*attempt, ETIMEDOUT);
        }
        const bool due =
            now >= path.next_attempt || (!reachable && now >= path.last_attempt + kConnectTimeout);
        if (!is_connecting && due) connect_path(peer, index, now);
    }
}

void TcpEndpoint::check_reachability(Peer& peer, Time now) {
    // A path that has never worked may lead to some other machine, whose answers say nothing about this node.
    const bool any_has_worked =
        std::any_of(peer.paths.begin(), peer.paths.end(), [](const Path& path) { return path.has_worked; });
    const auto counts = [&](const Path& path) { return path.has_worked || !any_has_worked; };
    // The kernel accepts connections for a process that is stopped.
    const auto is_taken = [&](const Link* attempt) {
        return counts(peer.paths[attempt->other_interface()]) && tcp_state_of(attempt->socket()).connected;
    };
    const std::span<Link* const> links = peer.links.all();
    if (!std::all_of(links.begin(), links.end(), is_stalled) ||
        std::any_of(peer.connecting.begin(), peer.connecting.end(), is_taken)) {
        peer.unreachable_since = {};
        return;
    }
    if (peer.unreachable_since == Time{})
        peer.unreachable_since = links.empty() ? now : now - Watchdog::kStalledAfter;

    int reason = ENETUNREACH;
    for (const Path& path : peer.paths) {
        if (counts(path) && path.failure != 0 && reason != ECONNREFUSED) reason = path.failure;
    }
    // A node that once answered and now refuses along every path has ended. At the end of a job that is what
    // to expect, and one refusal is enough.
    const auto is_refused = [](const Path& path) { return !path.has_worked || path.failure == ECONNREFUSED; };
    const bool refused_everywhere =
        any_has_worked && std::all_of(peer.paths.begin(), peer.paths.end(), is_refused) &&
        std::none_of(peer.connecting.begin(), peer.connecting.end(),
                     [&](const Link* attempt) { return counts(peer.paths[attempt->other_interface()]); });
    const bool refuses =
        closing_ ? reason == ECONNREFUSED && (any_has_worked || peer.connecting.empty()) : refused_everywhere;
    const Duration timeout = !refuses ? 2 * socket_timeout() : closing_ ? 0s : kRefusalTimeout;
    // After this process was itself stopped, only an attempt that has failed since proves anything.
    const auto failed_lately = [&](const Path& path) {
        return path.last_attempt >= now - 3 * kConnectTimeout;
    };
    if (now - peer.unreachable_since >= timeout &&
        std::any_of(peer.paths.begin(), peer.paths.end(), failed_lately))
        declare_lost(peer, reason);
}

void TcpEndpoint::report_stall(Peer& peer, std::uint32_t own_interface, std::uint32_t other_interface) {
    if (closing_ || other_interface >= peer.paths.size() || host_of(peer.node) == host_of(self_) ||
        std::exchange(peer.paths[other_interface].reported, true)) {
        return;
    }
    const Stall stall{{host_of(self_), own_interface}, {host_of(peer.node), other_interface}};
    const Node reporter = address_table_->server_of(0);
    if (self_ == reporter) return receive(self_, message_of(stall), {});
    send(reporter, message_of(stall));
}

void TcpEndpoint::declare_lost(Peer& peer, int reason) {
    // Nobody is to wait for the rest of a host that has vanished.
    const auto is_lost_too = [&](const Peer& other) {
        return &other == &peer || (reason != ECONNREFUSED && host_of(other.node) == host_of(peer.node));
    };
    for (auto& [key, other] : peers_) other.gone |= is_lost_too(other);
    for (auto& [key, entry] : links_) {
        if (entry.peer && is_lost_too(*entry.peer)) drop(*entry.link, ECANCELED);
    }
    lost(peer.node, std::generic_category().message(reason));
}

} // namespace yasmin::runtime::transport::tcp
