// The part of TcpEndpoint that looks after its peers at every tick: it notices stalled links, dials the
// paths that have none, and gives a node up. A peer that is idle and reachable costs no ticks.
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/scheduling.hpp"
#include "runtime/transport/tcp/sockets.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr Duration kTick = 50ms;
// A new call finds a link that has come back sooner than the kernel's ever rarer repeats of the old one.
constexpr Duration kDialPatience = 1s;
// A firewall that is being reloaded may refuse for a moment.
constexpr Duration kRefusalPatience = 1s;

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

void TcpEndpoint::tend_watched() {
    std::uint64_t ticks = 0;
    if (read(timer_.get(), &ticks, sizeof ticks) < 0) return;
    const Time now = Clock::now();
    std::erase_if(watched_, [&](Peer* other) { return !(other->watched = tend(*other, now)); });
    if (watched_.empty()) set_period(timer_, 0s);
}

/// Tells whether the peer needs further ticks.
bool TcpEndpoint::tend(Peer& peer, Time now) {
    if (peer.gone) return false;
    const bool outstanding = peer.links.examine(now);
    for (const Link* link : peer.links.all()) {
        if (is_stalled(link)) report_stall(peer, link->own_interface(), link->other_interface());
    }
    tend_paths(peer, now);
    if (outstanding || peer.stream.next_packet()) mark_for_flush(peer); // its links may have changed roles
    if (std::exchange(peer.active, false) || outstanding || !peer.dials.empty() ||
        peer.unreachable_since != Time{})
        return true;

    // Neither side is to hold buffers for a conversation that has paused.
    for (Link* link : peer.links.all()) link->rest();
    if (!peer.links.all().empty() && peer.stream.acknowledge_soon()) mark_for_flush(peer);
    return false;
}

void TcpEndpoint::tend_paths(Peer& peer, Time now) {
    if (peer.gone || !peer.may_dial() || peer.other_side_has_left()) {
        peer.unreachable_since = {};
        return;
    }
    judge_reachability(peer, now);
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

        bool dialling = false;
        for (Link* call : peer.dials) {
            if (!serves(call)) continue;
            dialling = true;
            if (now - path.dialled_at > kDialPatience && !vitals_of(call->socket()).connected)
                drop(*call, ETIMEDOUT);
        }
        const bool due = now >= path.next_dial || (!reachable && now >= path.dialled_at + kDialPatience);
        if (!dialling && due) dial_path(peer, index, now);
    }
}

void TcpEndpoint::judge_reachability(Peer& peer, Time now) {
    // A dead end may lead to some other machine, whose answers say nothing about this node.
    const bool any_has_worked =
        std::any_of(peer.paths.begin(), peer.paths.end(), [](const Path& path) { return path.has_worked; });
    const auto counts = [&](const Path& path) { return path.has_worked || !any_has_worked; };
    // The kernel takes calls for a process that is stopped.
    const auto is_taken = [&](const Link* call) {
        return counts(peer.paths[call->other_interface()]) && vitals_of(call->socket()).connected;
    };
    const std::span<Link* const> links = peer.links.all();
    if (!std::all_of(links.begin(), links.end(), is_stalled) ||
        std::any_of(peer.dials.begin(), peer.dials.end(), is_taken)) {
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
        std::none_of(peer.dials.begin(), peer.dials.end(),
                     [&](const Link* call) { return counts(peer.paths[call->other_interface()]); });
    const bool refuses =
        closing_ ? reason == ECONNREFUSED && (any_has_worked || peer.dials.empty()) : refused_everywhere;
    const Duration patience = !refuses ? 2 * socket_timeout() : closing_ ? 0s : kRefusalPatience;
    // After this process was itself stopped, only a dial that has failed since proves anything.
    const auto failed_lately = [&](const Path& path) { return path.dialled_at >= now - 3 * kDialPatience; };
    if (now - peer.unreachable_since >= patience &&
        std::any_of(peer.paths.begin(), peer.paths.end(), failed_lately))
        give_up(peer, reason);
}

void TcpEndpoint::report_stall(Peer& peer, std::uint32_t own_interface, std::uint32_t other_interface) {
    if (closing_ || other_interface >= peer.paths.size() || host_of(peer.node) == host_of(self_) ||
        std::exchange(peer.paths[other_interface].reported, true)) {
        return;
    }
    const Stall stall{{host_of(self_), own_interface}, {host_of(peer.node), other_interface}};
    const Node registrar = address_table_->server_of(0);
    if (self_ == registrar) return receive(self_, message_of(stall), {});
    send(registrar, message_of(stall));
}

void TcpEndpoint::give_up(Peer& peer, int reason) {
    // Nobody is to wait for the rest of a host that has vanished.
    const auto goes_too = [&](const Peer& other) {
        return &other == &peer || (reason != ECONNREFUSED && host_of(other.node) == host_of(peer.node));
    };
    for (auto& [key, other] : peers_) other.gone |= goes_too(other);
    for (auto& [key, carrier] : links_) {
        if (carrier.peer && goes_too(*carrier.peer)) drop(*carrier.link, ECANCELED);
    }
    lost(peer.node, std::generic_category().message(reason));
}

} // namespace yasmin::runtime::transport::tcp
