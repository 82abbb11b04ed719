#pragma once

#include <functional>

#include "runtime/dsm/outbox.hpp"
#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

/// Finds out when all members have retired a segment, and then has every host reclaim it.
///
/// The host of the first member counts. The rank that has reported the last host is answered once all have
/// reclaimed, so whatever comes after every member's retirement finds the memory free.
class Retirements {
public:
    Retirements(Outbox& outbox, HostedSegments& segments, std::function<void(Id)> reclaim)
        : outbox_(outbox), segments_(segments), reclaim_(std::move(reclaim)) {}

    void take(HostedSegment& segment, Node rank, const msg::Retire& request);
    /// False if the message is of another kind.
    bool receive(Host from, const Message& message);

private:
    struct Count {
        std::size_t retired = 0, unacknowledged = 0; // hosts
        Host last_host = kNoHost;
        msg::HostRetired last;
    };

    template <class Body>
    void send(Host to, const Body& body) {
        to == outbox_.self() ? take(to, body) : outbox_.send(to, message_of(body));
    }
    void take(Host from, const msg::HostRetired& report);
    void take(Host from, const msg::RetireAck& ack);
    void take(Host from, const msg::Reclaim& request);
    void take(Host from, const msg::ReclaimAck& ack);

    Outbox& outbox_;
    HostedSegments& segments_;
    std::function<void(Id)> reclaim_;
    std::map<Id, Count> counts_;
};

} // namespace yasmin::runtime
