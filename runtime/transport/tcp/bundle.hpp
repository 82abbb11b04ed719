#pragma once

#include "runtime/transport/tcp/link.hpp"

namespace yasmin::runtime::transport::tcp {

/// The proven links that carry one conversation. Small packets take the quickest, large ones are spread by
/// measured speed, and what a silent link holds is sent again over the others.
class Bundle {
public:
    explicit Bundle(Conversation& conversation) : conversation_(conversation) {}

    void add(Link& link);
    /// What it carried departs again.
    void remove(Link& link);
    std::span<Link* const> all() const { return links_; }

    /// Writes as much of the conversation as the links take.
    void transmit();
    /// Asks the kernel how each link fares, and acts on it. Tells whether any has bytes outstanding.
    bool examine(Time now);
    /// Takes the other side's choice of the quickest link.
    void follow(Link& link);

    /// One side chooses the quickest link for both, so that TCP's own acknowledgements ride on the replies.
    bool leads = false;

private:
    void regroup();
    void spread();
    bool is_bulk(const Stream::Packet& packet) const;
    Link* choose(const Stream::Packet& packet, bool bulk) const;
    void probe_others(const Link& chosen, std::size_t size);

    Conversation& conversation_;
    std::vector<Link*> links_, usable_; // the latter are those that are not sidelined
    std::vector<const Gauge*> gauges_;  // of the usable ones
    std::size_t quickest_ = 0;          // among the usable ones
};

} // namespace yasmin::runtime::transport::tcp
