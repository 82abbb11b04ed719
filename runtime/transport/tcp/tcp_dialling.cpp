// The part of TcpEndpoint that makes and buries links.
#include <algorithm>

#include "runtime/settings/settings.hpp"
#include "runtime/transport/tcp/host_address.hpp"
#include "runtime/transport/tcp/sockets.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr std::size_t kMostStrangers = 128;
constexpr std::size_t kMostDepartedSiblings = 1024;
constexpr Duration kShortestPause = 100ms, kLongestPause = 500ms, kLongestPauseForDeadEnd = 60s;
// Whoever calls along one path is calling along the others too.
constexpr Duration kWaitForOtherCalls = 250ms;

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

void TcpEndpoint::accept_callers() {
    for (std::size_t taken = 0; taken < kMostStrangers / 4; ++taken) {
        Fd socket = accept_caller(listener_.get(), idle_before_probing());
        if (!socket) return;
        if (strangers_.size() == kMostStrangers) { // a node of the job would dial again
            drop(*strangers_.front(), ECONNABORTED);
            strangers_.pop_front();
        }
        auto link = std::make_unique<Link>(std::move(socket), false, Greeting{.to = self_},
                                           address_table_->secret, poller_, pool_);
        strangers_.push_back(link.get());
        links_[strangers_.back()].link = std::move(link);
    }
}

void TcpEndpoint::start_dialling(Peer& peer) {
    const bool is_local = host_of(peer.node) == host_of(self_);
    peer.paths.resize(is_local ? 1 : interfaces_in(card_of_host(peer.node)).size());
    if (peer.links.all().empty()) return tend_paths(peer, Clock::now());
    for (Path& path : peer.paths) path.next_dial = Clock::now() + kWaitForOtherCalls;
}

/// Tries all addresses of the interface at once; the first to answer is kept.
void TcpEndpoint::dial_path(Peer& peer, std::uint32_t index, Time now) {
    Path& path = peer.paths[index];
    const bool is_dead_end = !path.has_worked && peer.unreachable_since == Time{};
    path.pause =
        std::clamp(2 * path.pause, kShortestPause, is_dead_end ? kLongestPauseForDeadEnd : kLongestPause);
    path.dialled_at = now;
    path.next_dial = now + path.pause;

    const bool is_local = host_of(peer.node) == host_of(self_);
    const std::string& own_card = card_of_host(self_);
    const Interface target =
        is_local ? Interface{"lo", {"127.0.0.1"}} : paths_between(own_card, card_of_host(peer.node))[index];
    const std::string& card = address_table_->nodes[peer.node].address; // its first line is the port
    for (const std::string_view address : target.addresses) {
        Fd socket = dial(std::string(address), card.substr(0, card.find('\n')), idle_before_probing());
        if (!socket) {
            path.failure = errno;
            continue;
        }
        const Greeting greeting{
            .from = self_,
            .to = peer.node,
            .sibling = sibling_,
            .origin = is_local ? 0 : interface_with(own_card, own_address_of(socket.get())),
            .target = index,
            .generation = peer.generation + 1};
        auto link =
            std::make_unique<Link>(std::move(socket), true, greeting, address_table_->secret, poller_, pool_);
        peer.dials.push_back(link.get());
        links_[peer.dials.back()] = {std::move(link), &peer};
    }
}

void TcpEndpoint::adopt(Link& link) {
    const Greeting& greeting = link.greeting();
    Peer*& owner = links_.at(&link).peer;
    if (!link.dialled()) {
        if (greeting.from >= address_table_->nodes.size())
            fail("a node that is not in the job knows its secret");
        const std::uint64_t key = key_of(greeting.from, greeting.sibling);
        if (std::count(departed_siblings_.begin(), departed_siblings_.end(), key))
            return drop(link, ECONNRESET);
        strangers_.remove(&link);
        owner = &peer(greeting.from, greeting.sibling);
    }
    std::erase(owner->dials, &link);
    owner->generation = std::max(owner->generation, greeting.generation);
    for (Link* call : owner->dials) {
        if (call->other_interface() == link.other_interface()) drop(*call, ECANCELED);
    }

    const std::span<Link* const> links = owner->links.all();
    const auto twin = std::find_if(links.begin(), links.end(), [&](const Link* other) {
        return other->own_interface() == link.own_interface() &&
               other->other_interface() == link.other_interface();
    });
    if (twin != links.end()) {
        Link& older = **twin;
        if (!older.failure() && !supersedes(link, older)) return drop(link, ECANCELED);
        owner->links.remove(older);
        drop(older, ECANCELED);
    }
    owner->links.add(link);
    owner->unreachable_since = {};
    if (owner->paths.empty()) start_dialling(*owner);
    if (link.other_interface() < owner->paths.size()) {
        Path& path = owner->paths[link.other_interface()];
        path = {.own_interface = link.own_interface(),
                .has_worked = true,
                .reported = path.reported,
                .next_dial = path.dialled_at + kShortestPause};
    }
    mark_for_flush(*owner);
}

void TcpEndpoint::drop(Link& link, int reason) {
    link.abandon(reason);
    broken_.push_back(&link);
}

void TcpEndpoint::bury_broken_links() {
    const Time now = Clock::now();
    // Nothing is dialled before all are buried, since a new link might get the address of a listed one.
    std::vector<std::uint64_t> bereaved;
    for (Link* link : std::exchange(broken_, {})) {
        const auto carrier = links_.extract(link);
        if (!carrier) continue;
        if (last_heard_ == link) last_heard_ = nullptr;
        Peer* owner = carrier.mapped().peer;
        if (!owner) {
            strangers_.remove(link);
            continue;
        }
        owner->links.remove(*link);
        if (std::erase(owner->dials, link) && link->failure() != ECANCELED)
            owner->paths[link->other_interface()].failure = link->failure();
        if (link->proven() && link->went_unanswered() && owner->unreachable_since == Time{})
            owner->unreachable_since = now - socket_timeout();
        bereaved.push_back(key_of(owner->node, owner->sibling));
    }
    for (const std::uint64_t key : bereaved) {
        const auto found = peers_.find(key);
        if (found == peers_.end()) continue;
        Peer& other = found->second;
        if (other.other_side_has_left() && other.links.all().empty()) other.gone = true;
        if (other.gone && !other.may_dial() && other.links.all().empty()) {
            forget_sibling(other);
        } else {
            tend_paths(other, now);
            mark_for_flush(other);
        }
    }
    flush();
}

/// Siblings come and go without limit. Only a call that was under way at the farewell can still come.
void TcpEndpoint::forget_sibling(Peer& peer) {
    if (departed_siblings_.size() == kMostDepartedSiblings)
        departed_siblings_.erase(departed_siblings_.begin());
    departed_siblings_.push_back(key_of(peer.node, peer.sibling));
    std::erase(watched_, &peer);
    forget(peer);
}

} // namespace yasmin::runtime::transport::tcp
