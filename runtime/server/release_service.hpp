#pragma once

#include <list>

#include "runtime/ipc/control_block.hpp"
#include "runtime/server/hosted_segment.hpp"

namespace yasmin::runtime {

/// Gives the ranks' synchronisation its effect on SCI_RELEASE segments, and runs their atomics.
class ReleaseService {
public:
    /// Serves a rank's request that has come to the end of its way.
    using Serve = std::function<void(Node rank, const Message& request, Bytes payload)>;

    ReleaseService(Post& post, std::uint32_t hosts, ControlBlock& control_block, Serve serve);

    ReleaseHost& host() { return host_; }

    /// Takes a kRelease, a kRelay, a kCollectNotices or a kTakeNotices.
    void receive(Node from, const Message& message, Bytes payload);
    /// Answers a rank, which then sees all that this host has written or seen.
    void answer(Node rank, std::uint64_t token, std::uint64_t result);

    /// Takes a kAtomic.
    void take_atomic(HostedSegment& segment, Node rank, const Message& request, Bytes payload);
    void forget(const HostedSegment& segment);
    /// Goes on with whatever was waiting for pages. Call after any message.
    void follow_up();

    /// Runs `take(payload)` now, or once the notices that came before it have taken effect.
    template <class Take>
    void in_turn(Bytes payload, const Take& take) {
        if (host_.is_current()) return take(payload);
        host_.in_turn([take, kept = copy_of(payload)] { take(kept); });
    }

private:
    struct AtomicRequest {
        HostedSegment* segment;
        Node rank;
        std::uint64_t token, offset;
        Atomic atomic;
    };

    void take_in_turn(Node from, const Message& message, Bytes payload);
    void pass_on(Node from, Bytes envelope);
    void collect_notices(Node rank, std::uint64_t token, Bytes clock);
    bool try_atomic(const AtomicRequest& request);

    Post& post_;
    const std::uint32_t hosts_;
    const Serve serve_;
    ReleaseHost host_;
    std::list<AtomicRequest> atomics_; // waiting for their page's home to come back
};

} // namespace yasmin::runtime
