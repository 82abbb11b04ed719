// The part of TcpEndpoint that opens and closes links.
#include <algorithm>

#include "runtime/settings/settings.hpp"
#include "runtime/transport/tcp/host_address.hpp"
#include "runtime/transport/tcp/sockets.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr std::size_t kMaxUnauthenticated = 128;
constexpr Duration kMinBackoff = 100ms, kMaxBackoff = 500ms, kMaxBackoffIfNeverUsed = 60s;
// A peer that connects along one path is connecting along the others too.
constexpr Duration kWaitForInbound = 250ms;

/// Of two links between the same interfaces, both sides keep the same one.
bool supersedes(const Link& newer, const Link& older) {
    const Greeting &one = newer.greeting(), &other = older.greeting();
    return one.generation != other.generation ? one.generation > other.generation : one.from <= other.from;
}

} // namespace

/// The servers' probes find a host that has vanished. The ranks have far more sockets, and probe seldom.
Duration TcpEndpoint::idle_before_probing() const {
    return is_server(self_) ? socket_timeout() / 2 : 2 * socket_timeout();
}

void TcpEndpoint::accept_connections() {
    for (std::size_t taken = 0; taken < kMaxUnauthenticated / 4; ++taken) {
        Fd socket = accept_connection(listener_.get(), idle_before_probing());
        if (!socket) return;
        if (unauthenticated_.size() == kMaxUnauthenticated) { // a node of the job would connect again
            drop(*unauthenticated_.front(), ECONNABORTED);
            unauthenticated_.pop_front();
        }
        auto link = std::make_unique<Link>(std::move(socket), false, Greeting{.to = self_},
                                           address_table_->secret, poller_, pool_);
        unauthenticated_.push_back(link.get());
        links_[unauthenticated_.back()].link = std::move(link);
    }
}

void TcpEndpoint::start_connecting(Peer& peer) {
    const bool is_local = host_of(peer.node) == host_of(self_);
    peer.paths.resize(is_local ? 1 : interfaces_in(host_address_of(peer.node)).size());
    if (peer.links.all().empty()) return reconnect_paths(peer, Clock::now());
    for (Path& path : peer.paths) path.next_attempt = Clock::now() + kWaitForInbound;
}

/// Tries all addresses of the interface at once; the first to answer is kept.
void TcpEndpoint::connect_path(Peer& peer, std::uint32_t index, Time now) {
    Path& path = peer.paths[index];
    const bool never_used = !path.has_worked && peer.unreachable_since == Time{};
    path.backoff =
        std::clamp(2 * path.backoff, kMinBackoff, never_used ? kMaxBackoffIfNeverUsed : kMaxBackoff);
    path.last_attempt = now;
    path.next_attempt = now + path.backoff;

    const bool is_local = host_of(peer.node) == host_of(self_);
    const std::string& own_host = host_address_of(self_);
    const Interface target = is_local ? Interface{"lo", {"127.0.0.1"}}
                                      : paths_between(own_host, host_address_of(peer.node))[index];
    const std::string& endpoint = address_table_->nodes[peer.node].address; // its first line is the port
    for (const std::string_view address : target.addresses) {
        Fd socket = start_connect(std::string(address), endpoint.substr(0, endpoint.find('\n')),
                                  idle_before_probing());
        if (!socket) {
            path.failure = errno;
            continue;
        }
        const Greeting greeting{
            .from = self_,
            .to = peer.node,
            .context = context_,
            .origin = is_local ? 0 : interface_with(own_host, own_address_of(socket.get())),
            .target = index,
            .generation = peer.generation + 1};
        auto link =
            std::make_unique<Link>(std::move(socket), true, greeting, address_table_->secret, poller_, pool_);
        peer.connecting.push_back(link.get());
        links_[peer.connecting.back()] = {std::move(link), &peer};
    }
}

void TcpEndpoint::activate(Link& link) {
    const Greeting& greeting = link.greeting();
    Peer*& owner = links_.at(&link).peer;
    if (!link.outbound()) {
        if (greeting.from >= address_table_->nodes.size())
            fail("a node that is not in the job knows its secret");
        if (is_forgotten(greeting.from, greeting.context)) return drop(link, ECONNRESET);
        unauthenticated_.remove(&link);
        owner = &peer(greeting.from, greeting.context);
    }
    std::erase(owner->connecting, &link);
    owner->generation = std::max(owner->generation, greeting.generation);
    for (Link* attempt : owner->connecting) {
        if (attempt->other_interface() == link.other_interface()) drop(*attempt, ECANCELED);
    }

    const std::span<Link* const> links = owner->links.all();
    const auto same_path = std::find_if(links.begin(), links.end(), [&](const Link* other) {
        return other->own_interface() == link.own_interface() &&
               other->other_interface() == link.other_interface();
    });
    if (same_path != links.end()) {
        Link& older = **same_path;
        if (!older.failure() && !supersedes(link, older)) return drop(link, ECANCELED);
        owner->links.remove(older);
        drop(older, ECANCELED);
    }
    owner->links.add(link);
    owner->unreachable_since = {};
    if (owner->paths.empty()) start_connecting(*owner);
    if (link.other_interface() < owner->paths.size()) {
        Path& path = owner->paths[link.other_interface()];
        path = {.own_interface = link.own_interface(),
                .has_worked = true,
                .reported = path.reported,
                .next_attempt = path.last_attempt + kMinBackoff};
    }
    mark_for_flush(*owner);
}

void TcpEndpoint::drop(Link& link, int reason) {
    link.set_failure(reason);
    broken_.push_back(&link);
}

void TcpEndpoint::remove_broken_links() {
    const Time now = Clock::now();
    // Nothing reconnects before all are removed, since a new link might get the address of a listed one.
    std::vector<std::uint64_t> affected;
    for (Link* link : std::exchange(broken_, {})) {
        const auto entry = links_.extract(link);
        if (!entry) continue;
        if (last_read_link_ == link) last_read_link_ = nullptr;
        Peer* owner = entry.mapped().peer;
        if (!owner) {
            unauthenticated_.remove(link);
            continue;
        }
        owner->links.remove(*link);
        if (std::erase(owner->connecting, link) && link->failure() != ECANCELED)
            owner->paths[link->other_interface()].failure = link->failure();
        if (link->authenticated() && link->is_unreachable() && owner->unreachable_since == Time{})
            owner->unreachable_since = now - socket_timeout();
        affected.push_back(key_of(owner->node, owner->context));
    }
    for (const std::uint64_t key : affected) {
        const auto found = peers_.find(key);
        if (found == peers_.end()) continue;
        Peer& other = found->second;
        if (other.has_disconnected() && other.links.all().empty()) other.gone = true;
        if (other.gone && !other.may_connect() && other.links.all().empty()) {
            std::erase(watched_, &other);
            forget(other);
        } else {
            reconnect_paths(other, now);
            mark_for_flush(other);
        }
    }
    flush();
}

} // namespace yasmin::runtime::transport::tcp
