#pragma once

#include "runtime/transport/tcp/link.hpp"

namespace yasmin::runtime::transport::tcp {

/// Multi-rail: the authenticated links to one peer. Small packets take the primary link, which has the lowest
/// latency, and large ones are striped by measured bandwidth. What an unresponsive link holds fails over to
/// the others.
class RailSet {
public:
    explicit RailSet(RmaEngine& engine) : engine_(engine) {}

    void add(Link& link);
    /// What it carried is sent again.
    void remove(Link& link);
    std::span<Link* const> all() const { return links_; }

    /// Writes as much of the stream as the links take.
    void transmit();
    /// Asks the kernel how each link fares, and acts on it. Tells whether any has bytes outstanding.
    bool check_health(Time now);
    /// Takes the other side's choice of the primary link.
    void adopt_primary(Link& link);

    /// One side chooses the primary link for both, so that TCP's own acknowledgements ride on the replies.
    bool chooses_primary = false;

private:
    void update_usable();
    void stripe();
    bool is_bulk(const Stream::Packet& packet) const;
    Link* choose(const Stream::Packet& packet, bool bulk) const;
    void probe_others(const Link& chosen, std::size_t size);

    RmaEngine& engine_;
    std::vector<Link*> links_, usable_;                 // the latter are those that are not failed over
    std::vector<const BandwidthEstimator*> estimators_; // of the usable ones
    std::size_t primary_ = 0;                           // among the usable ones
};

} // namespace yasmin::runtime::transport::tcp
