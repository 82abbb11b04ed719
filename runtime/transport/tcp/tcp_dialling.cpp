// The half of TcpEndpoint that makes and loses links.
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/settings/settings.hpp"
#include "runtime/support/scheduling.hpp"
#include "runtime/transport/tcp/sockets.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime::tcp {
namespace {

constexpr std::size_t kMostStrangers = 128;
constexpr Duration kRedialEvery = 100ms;

/// Both sides rank a peer's links alike, so that they send on the same one and TCP's own
/// acknowledgements ride on the replies.
bool preferred(const Link* one, const Link* other) {
    const auto rank = [](const Link* link) {
        return std::tuple(!link->proven(), link->greeting().from, link->greeting().path);
    };
    return rank(one) < rank(other);
}

} // namespace

void TcpEndpoint::accept_callers() {
    for (std::size_t taken = 0; taken < kMostStrangers / 4; ++taken) {
        Fd socket = accept_caller(listener_.get());
        if (!socket) return;
        if (strangers_.size() == kMostStrangers) { // a node of the job would dial again
            strangers_.front()->abandon(ECONNABORTED);
            broken_.push_back(strangers_.front());
            strangers_.pop_front();
        }
        auto link = std::make_unique<Link>(std::move(socket), Handshake(roster_->secret, self_), false,
                                           poller_, pool_);
        strangers_.push_back(link.get());
        links_[strangers_.back()].link = std::move(link);
    }
}

void TcpEndpoint::dial_every_path(Peer& peer) {
    const Roster::Entry& there = roster_->nodes.at(peer.node);
    const std::uint32_t here = roster_->nodes[self_].host;
    const std::vector<std::string> paths =
        there.host == here ? std::vector<std::string>{"127.0.0.1"}
                           : paths_between(roster_->hosts[here].card, roster_->hosts[there.host].card);
    if (peer.unreachable_since == Time{}) peer.unreachable_since = Clock::now();
    peer.last_failure = ENETUNREACH;
    for (std::uint32_t path = 0; path < paths.size(); ++path) {
        Fd socket = dial(paths[path], there.card);
        if (!socket) {
            peer.last_failure = errno;
            continue;
        }
        const Greeting greeting{.from = self_, .to = peer.node, .sibling = sibling_, .path = path};
        auto link = std::make_unique<Link>(std::move(socket), Handshake(roster_->secret, greeting), true,
                                           poller_, pool_);
        peer.links.push_back(link.get());
        links_[peer.links.back()] = {std::move(link), &peer};
    }
    if (peer.links.empty()) after_last_link(peer);
}

void TcpEndpoint::adopt(Link& link) {
    Peer*& owner = links_.at(&link).peer;
    if (!link.dialled()) {
        if (link.greeting().from >= roster_->nodes.size())
            fail("a node that is not in the job knows its secret");
        strangers_.remove(&link);
        owner = &peer(link.greeting().from, link.greeting().sibling);
        owner->links.push_back(&link);
    }
    // A second call along the same path means that the caller has given the first one up.
    for (Link* older : owner->links) {
        if (older == &link || !older->proven() || preferred(older, &link) || preferred(&link, older))
            continue;
        older->abandon(ECONNRESET);
        broken_.push_back(older);
    }
    std::sort(owner->links.begin(), owner->links.end(), preferred);
    owner->was_reached = true;
    owner->unreachable_since = {};
    mark_for_flush(*owner);
}

void TcpEndpoint::bury_broken_links() {
    for (Link* link : std::exchange(broken_, {})) {
        const auto carrier = links_.extract(link);
        if (!carrier) continue;
        if (last_heard_ == link) last_heard_ = nullptr;
        Peer* owner = carrier.mapped().peer;
        if (!owner) {
            strangers_.remove(link);
            continue;
        }
        std::erase(owner->links, link);
        if (owner->last_failure != ECONNREFUSED || link->proven()) owner->last_failure = link->failure();
        if (link->proven()) owner->stream.rewind();
        if (owner->links.empty()) {
            after_last_link(*owner);
        } else {
            transmit(*owner);
        }
    }
    flush();
}

void TcpEndpoint::after_last_link(Peer& peer) {
    if (peer.other_side_has_left()) {
        peer.gone = true;
        if (!peer.may_dial && !peer.to_flush) peers_.erase(peer.key); // siblings come and go without limit
        return;
    }
    if (!peer.may_dial || peer.gone) return;
    if (peer.unreachable_since == Time{}) return dial_every_path(peer);
    // A node that once answered and now refuses has ended.
    const bool ended = peer.last_failure == ECONNREFUSED && (peer.was_reached || closing_);
    if (ended || Clock::now() - peer.unreachable_since > settings().link_timeout / 2 - kRedialEvery)
        return give_up(peer);
    if (to_redial_.empty()) {
        const itimerspec once{.it_value = to_timespec(kRedialEvery)};
        timerfd_settime(timer_.get(), 0, &once, nullptr);
    }
    to_redial_.push_back(&peer);
}

void TcpEndpoint::redial() {
    const itimerspec off{};
    timerfd_settime(timer_.get(), 0, &off, nullptr);
    for (Peer* peer : std::exchange(to_redial_, {})) {
        if (peer->links.empty() && !peer->gone) dial_every_path(*peer);
    }
}

void TcpEndpoint::give_up(Peer& peer) {
    peer.gone = true;
    if (!closing_) receiver_->lost(peer.node, std::generic_category().message(peer.last_failure));
}

} // namespace yasmin::runtime::tcp
