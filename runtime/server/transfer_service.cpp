#include "runtime/server/transfer_service.hpp"

namespace yasmin::runtime {

void TransferService::take(HostedSegment& segment, Node rank, const Message& request, Bytes payload) {
    const bool writes = request.kind == kWriteMemory;
    const ReadRequest range = writes ? ReadRequest{payload.size()} : runtime::take<ReadRequest>(payload);
    const std::uint64_t start = request.place.offset, limit = segment.plan().mapped_size();
    if (!segment.is_paged() || segment.released() || range.size > kMaxPayload || start > limit ||
        range.size > limit - start) {
        fail("rank {} reaches for memory outside any segment", rank);
    }
    Transfer transfer{
        &segment,           rank,           request.token, writes ? Access::write : Access::read, start,
        start + range.size, range.in_buffer};
    if (advance(transfer, payload)) return;
    transfer.unwritten.assign(payload.begin(), payload.end());
    waiting_.push_back(std::move(transfer));
}

bool TransferService::advance(Transfer& transfer, Bytes& source) {
    Pages& pages = transfer.segment->pages();
    const std::uint64_t first = transfer.next / page_size(), last = divide_up(transfer.end, page_size());
    pages.want({first, last - first}, transfer.need);
    std::uint64_t absent = first;
    while (absent < last && pages.access(absent) >= transfer.need) ++absent;

    if (absent > first) {
        const std::size_t size = std::min(absent * page_size(), transfer.end) - transfer.next;
        if (transfer.need == Access::write) {
            transfer.segment->frames().write(transfer.next, source.first(size));
            source = source.subspan(size);
        } else {
            transfer.segment->frames().read(
                transfer.next,
                {post_.answer(transfer.rank, transfer.token, 0, transfer.in_buffer, size), size});
        }
        transfer.next += size;
        transfer.in_buffer += size;
    }
    if (absent < last) {
        pages.hold(absent, transfer.need);
    } else if (transfer.need == Access::write) {
        post_.answer(transfer.rank, transfer.token, 0);
    }
    return absent == last;
}

void TransferService::continue_ready() {
    // One transfer's end of a hold can let another's page arrive.
    for (bool moved = !waiting_.empty(); std::exchange(moved, false);) {
        waiting_.remove_if([&](Transfer& transfer) {
            Pages& pages = transfer.segment->pages();
            const std::uint64_t held = transfer.next / page_size();
            pages.want({held}, transfer.need);
            if (pages.access(held) < transfer.need) return false;
            moved = true;
            Bytes source = Bytes(transfer.unwritten)
                               .last(transfer.need == Access::write ? transfer.end - transfer.next : 0);
            const bool complete = advance(transfer, source);
            pages.let_go(held, transfer.need);
            return complete;
        });
    }
}

} // namespace yasmin::runtime
