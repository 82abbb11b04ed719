#pragma once

#include "runtime/server/hosted_segment.hpp"

namespace yasmin::runtime {

/// Reads and writes coherent memory at its home for ranks on other hosts, which then need no copy of it.
class TransferService {
public:
    explicit TransferService(Post& post) : post_(post) {}

    /// Takes a kReadMemory or a kWriteMemory.
    void take(HostedSegment& segment, Node rank, const Message& request, Bytes payload);
    /// Goes on with the transfers whose pages have come. Call after the page protocol has done anything.
    void continue_ready();
    void forget(const HostedSegment& segment) {
        waiting_.remove_if([&](const Transfer& transfer) { return transfer.segment == &segment; });
    }

private:
    struct Transfer {
        HostedSegment* segment;
        Node rank;
        std::uint64_t token;
        Access need;
        std::uint64_t next, end; // in the segment
        std::uint64_t in_buffer; // where `next` is in the rank's buffer
        std::vector<std::byte> unwritten;
    };

    /// Takes what it writes off the front of `source`. True when the transfer is complete;
    /// if not, its next page is held.
    bool advance(Transfer& transfer, Bytes& source);

    Post& post_;
    std::list<Transfer> waiting_;
};

} // namespace yasmin::runtime
