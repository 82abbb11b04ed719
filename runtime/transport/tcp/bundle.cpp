#include "runtime/transport/tcp/bundle.hpp"

#include <algorithm>

#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

using Health = Watchdog::Health;

constexpr std::size_t kLeastBulk = 32 << 10;
// From this size on, a much slower link loses more than a shorter round trip wins.
constexpr std::size_t kLeastBoundBySpeed = 4 << 10;
constexpr std::size_t kMostInFlight = 24 << 20;
constexpr std::uint32_t kProbeSize = 256 << 10;

bool is_sound(const Link* link) { return link->watchdog.health() == Health::sound; }

} // namespace

void Bundle::add(Link& link) {
    link.watchdog.judge(vitals_of(link.socket()), Clock::now());
    const auto later = [&](const Link* other) { return other->other_interface() > link.other_interface(); };
    links_.insert(std::find_if(links_.begin(), links_.end(), later), &link);
    regroup();
}

void Bundle::remove(Link& link) {
    if (std::erase(links_, &link) == 0) return;
    conversation_.stream.recall(&link);
    regroup();
}

void Bundle::regroup() {
    const Link* followed = leads || usable_.empty() ? nullptr : usable_[quickest_];
    const bool any_sound = std::any_of(links_.begin(), links_.end(), is_sound);
    const bool all_sidelined =
        std::all_of(links_.begin(), links_.end(), [](const Link* link) { return link->sidelined; });
    usable_.clear();
    gauges_.clear();
    std::vector<Duration> round_trips;
    for (Link* link : links_) {
        const bool sidelined = !is_sound(link) && (any_sound || (link->sidelined && !all_sidelined));
        if (sidelined && !link->sidelined) conversation_.stream.recall(link);
        link->sidelined = sidelined;
        if (sidelined) continue;
        usable_.push_back(link);
        gauges_.push_back(&link->gauge);
        round_trips.push_back(link->watchdog.vitals().round_trip);
    }
    const auto kept = std::find(usable_.begin(), usable_.end(), followed);
    quickest_ = kept != usable_.end() ? kept - usable_.begin() : choose_quickest(round_trips);
    conversation_.expect_links(usable_.size());
}

bool Bundle::examine(Time now) {
    bool outstanding = false;
    for (Link* link : links_) {
        link->watchdog.judge(vitals_of(link->socket()), now);
        outstanding |= link->watchdog.vitals().outstanding;
    }
    if (links_.size() > 1) regroup();
    return outstanding;
}

void Bundle::follow(Link& link) {
    link.nominated = false;
    const auto found = std::find(usable_.begin(), usable_.end(), &link);
    if (found != usable_.end()) quickest_ = found - usable_.begin();
}

void Bundle::transmit() {
    if (links_.size() > 1) return spread();
    if (links_.empty()) return;
    Link& link = *links_.front();
    Stream& stream = conversation_.stream;
    if (link.is_writing() && !link.finish_writing()) return;
    do {
        for (std::size_t count = 0; count < Link::kMostGathered && stream.has_departure(); ++count)
            link.queue(*stream.next_departure(&link));
    } while (link.finish_writing() && stream.has_departure());
}

/// A medium transfer by itself is quickest without an echo, but a stream of them is worth spreading.
bool Bundle::is_bulk(const Stream::Packet& packet) const {
    return packet.size() >= kLeastBulk ||
           ((packet.flags & PacketHeader::kSingle) && conversation_.stream.backlog() >= kLeastBulk);
}

Link* Bundle::choose(const Stream::Packet& packet, bool bulk) const {
    Link* link = usable_[quickest_];
    const auto outruns = [&](const Gauge* other) { return link->gauge.is_much_slower_than(*other); };
    const bool goes_by_speed =
        bulk || (packet.size() >= kLeastBoundBySpeed && std::any_of(gauges_.begin(), gauges_.end(), outruns));
    if (goes_by_speed || link->gauge.under_way() > 0) {
        const std::optional<std::size_t> index =
            choose_for_bulk(gauges_, packet.size(), quickest_, packet.flags & PacketHeader::kSingle);
        if (!index && goes_by_speed) return nullptr;
        link = usable_[index.value_or(quickest_)];
    }
    return !bulk && link->is_writing() ? nullptr : link; // meanwhile, small operations gather into one packet
}

/// Padding measures a link that is passed over, so that no data waits on one that may be very slow.
void Bundle::probe_others(const Link& chosen, std::size_t size) {
    for (Link* link : usable_) {
        if (link == &chosen || !link->gauge.wants_probe(size)) continue;
        link->gauge.start_afresh();
        link->queue_timed({.header = {.size = kProbeSize}});
    }
}

void Bundle::spread() {
    Stream& stream = conversation_.stream;
    for (Link* link : links_) {
        if (link->is_writing()) link->finish_writing();
    }
    while (stream.in_flight() < kMostInFlight || stream.has_recalled()) {
        const Stream::Packet* packet = stream.next_packet();
        const bool bulk = packet && is_bulk(*packet);
        Link* link = packet ? choose(*packet, bulk) : nullptr;
        if (!link) break;
        Stream::Departure departure = *stream.next_departure(link);
        if (leads && link == usable_[quickest_]) departure.header.flags |= PacketHeader::kQuickest;
        const bool blocked = link->is_writing();
        if (!bulk) {
            link->queue(std::move(departure));
        } else {
            probe_others(*link, packet->size());
            // Each echo costs the receiver a send, which is wasted where it could change no choice.
            const auto is_rival = [&](const Link* other) {
                return other != link &&
                       !(other->gauge.is_known() && other->gauge.is_much_slower_than(link->gauge));
            };
            const bool timed = (packet->flags & PacketHeader::kSingle) ||
                               std::any_of(usable_.begin(), usable_.end(), is_rival);
            timed ? link->queue_timed(std::move(departure)) : link->queue(std::move(departure));
        }
        if (!blocked) link->finish_writing();
    }
    if (auto acknowledgement = stream.due_acknowledgement())
        usable_[quickest_]->queue(std::move(*acknowledgement));
    for (Link* link : links_) link->finish_writing();
}

} // namespace yasmin::runtime::transport::tcp
