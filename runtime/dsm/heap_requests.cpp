#include "runtime/dsm/heap_requests.hpp"

namespace yasmin::runtime {

void HeapRequests::take(HostedSegment& segment, Node rank, const msg::UseHeap& request, Bytes payload) {
    const SegmentPlan& plan = segment.plan;
    if (plan.bookkeeping_per_member == 0 || request.place.offset >= plan.layout.size)
        fail("rank {} allocates outside any heap", rank);
    const Place part{plan.id, plan.layout.home_of(request.place.offset).start};
    if (!busy_.contains(part) && try_serve(segment, rank, request, payload)) return;
    BusyPart& busy =
        busy_.try_emplace(part, timers_, [this, &segment, part] { retry(segment, part); }).first->second;
    busy.requests.push_back({rank, request, copy_of(payload)});
    if (!busy.timer.is_set()) busy.timer.set(timers_.now() + busy.delay);
}

void HeapRequests::retry(HostedSegment& segment, Place part) {
    BusyPart& busy = busy_.at(part);
    for (; !busy.requests.empty(); busy.requests.pop_front()) {
        const Request& next = busy.requests.front();
        if (try_serve(segment, next.rank, next.head, next.payload)) continue;
        busy.delay = std::min(2 * busy.delay, kLongestDelay);
        return busy.timer.set(timers_.now() + busy.delay);
    }
    busy_.erase(part);
}

bool HeapRequests::try_serve(HostedSegment& segment, Node rank, const msg::UseHeap& request, Bytes payload) {
    using msg::HeapOperation;
    const auto operation = runtime::take<HeapOperation>(payload);
    if (operation.times > HeapOperation::kMostTimes || payload.size() % sizeof(std::uint64_t) != 0)
        fail("rank {} sent a malformed request", rank);
    const Layout& layout = segment.plan.layout;
    const std::size_t member = layout.extent_at(request.place.offset).member;
    const bool served = segment.memory.try_heap(member, [&](SegmentMemory::HeapCall call) {
        std::uint64_t refused = 0;
        while (!payload.empty() && refused == 0) {
            const auto block = runtime::take<std::uint64_t>(payload);
            if (!call({HeapOperation::Op::free}, block)) refused = block + 1;
        }
        std::byte* results =
            outbox_.reply(rank, {request.id, refused}, operation.times * sizeof(std::uint64_t));
        for (std::size_t done = 0; done < operation.times; ++done) {
            const std::uint64_t result = call(operation, request.place.offset - layout.parts[member].start);
            copy_bytes(results + done * sizeof result, bytes_of(result));
        }
    });
    // What a block's last owner wrote to it must not arrive after what the next one writes.
    if (served && segment.plan.is_lazy()) consistency_.reply(rank, {request.id});
    return served;
}

} // namespace yasmin::runtime
