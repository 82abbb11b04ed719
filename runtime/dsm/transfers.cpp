#include "runtime/dsm/transfers.hpp"

namespace yasmin::runtime {
namespace {

struct Transfer {
    Outbox& outbox;
    HostedSegment& segment;
    Node rank;
    msg::RequestId id;
    Access need;
    std::uint64_t next, size;    // what is left, in the segment
    std::uint64_t in_buffer = 0; // where `next` is in the rank's buffer

    /// `source` is what is left to write.
    void start(Bytes source);
    void advance(Bytes source);
};

void Transfer::start(Bytes source) {
    const std::uint64_t limit = segment.plan.mapped_size();
    if (!segment.pages || segment.plan.is_lazy() || size > kMaxPayload || next > limit || size > limit - next)
        fail("rank {} reaches for memory outside any segment", rank);
    advance(source);
}

void Transfer::advance(Bytes source) {
    Pages& pages = *segment.pages;
    const std::uint64_t first = next / page_size(), last = divide_up(next + size, page_size());
    pages.request({first, last - first}, need);
    std::uint64_t absent = first;
    while (absent < last && pages.access(absent) >= need) ++absent;

    if (absent > first) {
        const std::size_t done = std::min(absent * page_size() - next, size);
        if (need == Access::write) {
            segment.memory.write(next, source.first(done));
            source = source.subspan(done);
        } else {
            segment.memory.read(next, {outbox.reply(rank, {id, 0, in_buffer}, done), done});
        }
        next += done;
        in_buffer += done;
        size -= done;
    }
    if (absent < last) {
        pages.pin(absent, need);
        pages.wait_for(absent, [rest = *this, kept = copy_of(source), absent]() mutable {
            rest.advance(kept);
            rest.segment.pages->unpin(absent, rest.need);
        });
    } else if (need == Access::write) {
        outbox.reply(rank, {id});
    }
}

} // namespace

void start_transfer(Outbox& outbox, HostedSegment& segment, Node rank, const msg::ReadMemory& request,
                    Bytes payload) {
    const auto extent = take<msg::ReadExtent>(payload);
    Transfer{outbox,      segment,         rank, request.id, Access::read, request.place.offset,
             extent.size, extent.in_buffer}
        .start({});
}

void start_transfer(Outbox& outbox, HostedSegment& segment, Node rank, const msg::WriteMemory& request,
                    Bytes payload) {
    Transfer{outbox, segment, rank, request.id, Access::write, request.place.offset, payload.size()}.start(
        payload);
}

} // namespace yasmin::runtime
