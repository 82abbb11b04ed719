#pragma once

#include <deque>

#include "runtime/dsm/heap_releases.hpp"

namespace yasmin::runtime {

/// Allocates and frees in this host's parts of heaps, for ranks on other hosts. A part that a local rank is
/// using is tried again later, since that rank may be stopped, or be waiting for the server.
class HeapRequests {
public:
    static constexpr Duration kShortestDelay = 10us, kLongestDelay = 1ms;

    HeapRequests(Outbox& outbox, Timers& timers, Consistency& consistency)
        : outbox_(outbox),
          timers_(timers),
          consistency_(consistency),
          releases_(outbox, timers, consistency) {}

    void take(HostedSegment& segment, Node rank, const msg::UseHeap& request, Bytes payload);
    void forget(Id segment) {
        erase_places(busy_, segment);
        releases_.forget(segment);
    }

private:
    struct Request {
        Node rank;
        msg::UseHeap head;
        std::vector<std::byte> payload;
    };
    struct BusyPart {
        BusyPart(Timers& timers, std::function<void()> retry) : timer(timers, std::move(retry)) {}

        std::deque<Request> requests;
        Duration delay = kShortestDelay;
        Timer timer;
    };

    bool try_serve(HostedSegment& segment, Node rank, const msg::UseHeap& request, Bytes payload);
    void retry(HostedSegment& segment, Place part);

    Outbox& outbox_;
    Timers& timers_;
    Consistency& consistency_;
    HeapReleases releases_;
    std::map<Place, BusyPart> busy_; // by the start of the part
};

} // namespace yasmin::runtime
