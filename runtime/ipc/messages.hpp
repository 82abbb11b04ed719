// What ranks and servers say to each other, above the transport.
#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

/// Kinds of Message, between hosts. A rank's request to a server carries a token, which its answers repeat.
enum Kind : std::uint8_t {
    // Rank to rank.
    kGroupMessage, // place.segment: a group; token: a signature; flags: 1 if the next letter continues this
                   // one

    // Rank to the server at the place's home.
    kReadMemory,  // payload: a ReadRequest; answered in pieces
    kWriteMemory, // payload: the bytes; answered when they are written
    kHeapRequest, // payload: a HeapRequest to run `count` times, and the offsets of blocks to free first.
                  // Answered with each result, and 0 or 1 + an offset at which there was no block
    kAwaitSignal, // answered once when the rank is in the queue, and once when it has left it
    kCancelAwait, // token: that of the kAwaitSignal
    kSignal,      // flags: 1 for all who wait; count: 1 if it was relayed
    kAtomic,      // on an SCI_RELEASE segment, and relayed. payload: an Atomic
    kPing,        // relayed; answered at once

    // Rank to its own server.
    kRelay,          // payload: a Relay and its message's payload. The server passes it on to another
    kCollectNotices, // releases. payload: a VectorClock; answered with the Notices after that
    kTakeNotices,    // payload: Notices; answered when they have taken effect

    // Server to rank.
    kAnswer, // place.offset: where in the caller's buffer the payload goes; place.segment: a result

    // Server to server.
    kPages,    // see server/hosted_segment.cpp
    kRelease,  // see coherence/release/release_host.hpp
    kLock,     // see server/lock_service.cpp
    kAbort,    // payload: an AbortReason
    kLongCall, // payload: a HangDetector::Report
    kGreeting, // opens a link whose loss will be noticed
};

/// A request or an answer that goes by way of the sender's server, so that its receiver sees what was
/// written to SCI_RELEASE segments before it.
struct Relay {
    std::uint32_t host = 0;
    Node rank = 0; // who asks, or is answered
    Message message;
};

struct ReadRequest {
    std::uint64_t size = 0;
    std::uint64_t in_buffer = 0; // where in the caller's buffer the bytes go
};

/// Why and how a job ends before its time.
struct AbortReason {
    static constexpr std::uint32_t kNoHost = -1;

    std::int32_t status = 1;
    /// Whether to give the launcher a moment first: it usually knows better what happened.
    std::uint32_t after_grace = false;
    /// The host that is to print the reason is the first one other than this.
    std::uint32_t lost_host = kNoHost;
    std::array<char, 244> reason{};

    void fields(auto& visit) { visit(status, after_grace, lost_host, reason); }

    static AbortReason because(std::string_view text, bool after_grace = false) {
        AbortReason abort_reason{.after_grace = after_grace};
        text.copy(abort_reason.reason.data(), abort_reason.reason.size() - 1);
        return abort_reason;
    }

    static AbortReason for_abandoned_call(std::uint64_t finished_rank) {
        return because(
            fmt::format("rank {} has finished while others wait for it in a collective call; ending the job",
                        finished_rank));
    }

    /// For a job in which `own_host` can no longer reach `node`.
    static AbortReason for_lost(const AddressTable& address_table, std::uint32_t own_host, Node node,
                                std::string_view cause) {
        const std::uint32_t host = address_table.nodes[node].host;
        const std::string who = node < address_table.server_of(0) ? fmt::format("rank {} on ", node) : "";
        AbortReason abort_reason = because(
            fmt::format("{} cannot reach {}{} ({}); ending the job", address_table.hosts[own_host].name, who,
                        address_table.hosts[host].name, cause),
            true);
        abort_reason.lost_host = host;
        return abort_reason;
    }
};

/// One packet from a rank to its own host's server. A call is answered with a packet of the same type.
struct Control {
    enum class Kind : std::uint32_t {
        hello,    // number: the rank; size: its number on the host
        share,    // call. place.segment: a name; size; number: how many ranks will ask. Gives a memory file
        describe, // call. Gives a record of the server's card
        join,     // call, with a record of the AddressTable
        watch_pages, // with the descriptor through which the rank's faults arrive; number: its back end
        attach,      // call, with a record of the SegmentPlan and the segment's file
        detach,      // call. place.segment
        review_lock, // place
        end_job,     // with a record of the AbortReason
        leave,
    };

    Kind kind{};
    std::uint32_t number = 0; // in an answer: 0, or an errno
    Place place;
    std::uint64_t size = 0;
};

} // namespace yasmin::runtime
