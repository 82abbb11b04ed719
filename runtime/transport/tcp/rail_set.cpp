#include "runtime/transport/tcp/rail_set.hpp"

#include <algorithm>

#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

using Health = Watchdog::Health;

constexpr std::size_t kMinBulk = 32 << 10;
// From this size on, a much slower link loses more than a lower latency wins.
constexpr std::size_t kMinBandwidthBound = 4 << 10;
constexpr std::size_t kMaxInFlight = 24 << 20;
constexpr std::uint32_t kProbeSize = 256 << 10;

bool is_healthy(const Link* link) { return link->watchdog.health() == Health::healthy; }

} // namespace

void RailSet::add(Link& link) {
    link.watchdog.update(tcp_state_of(link.socket()), Clock::now());
    const auto later = [&](const Link* other) { return other->other_interface() > link.other_interface(); };
    links_.insert(std::find_if(links_.begin(), links_.end(), later), &link);
    update_usable();
}

void RailSet::remove(Link& link) {
    if (std::erase(links_, &link) == 0) return;
    engine_.stream.retransmit(&link);
    update_usable();
}

void RailSet::update_usable() {
    const Link* adopted = chooses_primary || usable_.empty() ? nullptr : usable_[primary_];
    const bool any_healthy = std::any_of(links_.begin(), links_.end(), is_healthy);
    const bool all_failed_over =
        std::all_of(links_.begin(), links_.end(), [](const Link* link) { return link->failed_over; });
    usable_.clear();
    estimators_.clear();
    std::vector<Duration> round_trips;
    for (Link* link : links_) {
        const bool failed_over =
            !is_healthy(link) && (any_healthy || (link->failed_over && !all_failed_over));
        if (failed_over && !link->failed_over) engine_.stream.retransmit(link);
        link->failed_over = failed_over;
        if (failed_over) continue;
        usable_.push_back(link);
        estimators_.push_back(&link->bandwidth);
        round_trips.push_back(link->watchdog.tcp_state().round_trip);
    }
    const auto kept = std::find(usable_.begin(), usable_.end(), adopted);
    primary_ = kept != usable_.end() ? kept - usable_.begin() : choose_lowest_latency(round_trips);
    engine_.expect_links(usable_.size());
}

bool RailSet::check_health(Time now) {
    bool outstanding = false;
    for (Link* link : links_) {
        link->watchdog.update(tcp_state_of(link->socket()), now);
        outstanding |= link->watchdog.tcp_state().outstanding;
    }
    if (links_.size() > 1) update_usable();
    return outstanding;
}

void RailSet::adopt_primary(Link& link) {
    link.primary_requested = false;
    const auto found = std::find(usable_.begin(), usable_.end(), &link);
    if (found != usable_.end()) primary_ = found - usable_.begin();
}

void RailSet::transmit() {
    if (links_.size() > 1) return stripe();
    if (links_.empty()) return;
    Link& link = *links_.front();
    Stream& stream = engine_.stream;
    if (link.is_writing() && !link.finish_writing()) return;
    do {
        for (std::size_t count = 0; count < Link::kMaxGathered && stream.has_outgoing(); ++count)
            link.queue(*stream.next_outgoing(&link));
    } while (link.finish_writing() && stream.has_outgoing());
}

/// A medium transfer by itself is quickest without an echo, but a stream of them is worth striping.
bool RailSet::is_bulk(const Stream::Packet& packet) const {
    return packet.size() >= kMinBulk ||
           ((packet.flags & PacketHeader::kSingle) && engine_.stream.backlog() >= kMinBulk);
}

Link* RailSet::choose(const Stream::Packet& packet, bool bulk) const {
    Link* link = usable_[primary_];
    const auto is_much_faster = [&](const BandwidthEstimator* other) {
        return link->bandwidth.is_much_slower_than(*other);
    };
    const bool goes_by_bandwidth =
        bulk || (packet.size() >= kMinBandwidthBound &&
                 std::any_of(estimators_.begin(), estimators_.end(), is_much_faster));
    if (goes_by_bandwidth || link->bandwidth.in_flight() > 0) {
        const std::optional<std::size_t> index =
            choose_for_bulk(estimators_, packet.size(), primary_, packet.flags & PacketHeader::kSingle);
        if (!index && goes_by_bandwidth) return nullptr;
        link = usable_[index.value_or(primary_)];
    }
    return !bulk && link->is_writing() ? nullptr : link; // meanwhile, small operations gather into one packet
}

/// Padding measures a link that is passed over, so that no data waits on one that may be very slow.
void RailSet::probe_others(const Link& chosen, std::size_t size) {
    for (Link* link : usable_) {
        if (link == &chosen || !link->bandwidth.wants_probe(size)) continue;
        link->bandwidth.restart();
        link->queue_timed({.header = {.size = kProbeSize}});
    }
}

void RailSet::stripe() {
    Stream& stream = engine_.stream;
    for (Link* link : links_) {
        if (link->is_writing()) link->finish_writing();
    }
    while (stream.in_flight() < kMaxInFlight || stream.has_retransmissions()) {
        const Stream::Packet* packet = stream.next_packet();
        const bool bulk = packet && is_bulk(*packet);
        Link* link = packet ? choose(*packet, bulk) : nullptr;
        if (!link) break;
        Stream::Outgoing outgoing = *stream.next_outgoing(link);
        if (chooses_primary && link == usable_[primary_]) outgoing.header.flags |= PacketHeader::kPrimary;
        const bool blocked = link->is_writing();
        if (!bulk) {
            link->queue(std::move(outgoing));
        } else {
            probe_others(*link, packet->size());
            // Each echo costs the receiver a send, which is wasted where it could change no choice.
            const auto is_competitor = [&](const Link* other) {
                return other != link && !(other->bandwidth.is_known() &&
                                          other->bandwidth.is_much_slower_than(link->bandwidth));
            };
            const bool timed = (packet->flags & PacketHeader::kSingle) ||
                               std::any_of(usable_.begin(), usable_.end(), is_competitor);
            timed ? link->queue_timed(std::move(outgoing)) : link->queue(std::move(outgoing));
        }
        if (!blocked) link->finish_writing();
    }
    if (auto acknowledgement = stream.due_acknowledgement())
        usable_[primary_]->queue(std::move(*acknowledgement));
    for (Link* link : links_) link->finish_writing();
}

} // namespace yasmin::runtime::transport::tcp
