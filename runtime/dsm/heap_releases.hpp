#pragma once

#include <deque>

#include "runtime/dsm/consistency.hpp"
#include "runtime/dsm/segments.hpp"
#include "runtime/dsm/timers.hpp"

namespace yasmin::runtime {

/// Gives back the memory of freed blocks whose home is this host, and has other hosts drop their copies.
///
/// The arena withdraws a run before its pages are discarded, and hands it out again only afterwards, so no
/// write of a later owner can be lost. The requests for one part are served in turn: an answer tells that
/// earlier releases are complete too.
class HeapReleases {
public:
    HeapReleases(Outbox& outbox, Timers& timers, Consistency& consistency)
        : outbox_(outbox), timers_(timers), consistency_(consistency) {}

    static bool serves(const msg::HeapOperation& operation) {
        return operation.op >= msg::HeapOperation::Op::release_excess;
    }
    /// The place lies in the segment, which is a heap.
    void take(HostedSegment& segment, Node rank, const msg::UseHeap& request,
              const msg::HeapOperation& operation);
    void forget(Id segment) { erase_places(parts_, segment); }

private:
    struct Request {
        Node rank;
        msg::RequestId id;
        msg::HeapOperation operation;
        std::uint64_t next_stripe = 0, stripes_left = 0; // of a share
        std::optional<std::uint64_t> withdrawn;          // in the arena
    };
    struct Part {
        Part(HeapReleases& releases, HostedSegment& in, std::size_t of)
            : segment(in),
              member(of),
              timer(releases.timers_, [this, &releases] { releases.advance(*this); }) {}

        HostedSegment& segment;
        const std::size_t member;
        std::deque<Request> requests;
        Run pages{0, 0}; // left to discard for the first request
        Duration delay{};
        Timer timer;
    };

    void advance(Part& part);
    bool discard(Part& part);
    static void take_next_run(Part& part, SegmentMemory::HeapCall call);

    Outbox& outbox_;
    Timers& timers_;
    Consistency& consistency_;
    std::map<Place, Part> parts_; // that have requests, by their start
};

} // namespace yasmin::runtime
