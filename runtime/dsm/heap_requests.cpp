#include "runtime/dsm/heap_requests.hpp"

namespace yasmin::runtime {

using msg::HeapOperation;

void HeapRequests::take(HostedSegment& segment, Node rank, const msg::UseHeap& request, Bytes payload) {
    const SegmentPlan& plan = segment.plan;
    if (plan.bookkeeping_per_member == 0 || request.place.offset >= plan.layout.size)
        fail("rank {} allocates outside any heap", rank);
    Bytes freed = payload;
    const auto operation = runtime::take<HeapOperation>(freed);
    const bool releases = HeapReleases::serves(operation);
    if (operation.op > HeapOperation::Op::release_share || operation.times > HeapOperation::kMostTimes ||
        freed.size() % sizeof(std::uint64_t) != 0 || (releases && !freed.empty())) {
        fail("rank {} sent a malformed request", rank);
    }
    if (releases) return releases_.take(segment, rank, request, operation);
    const Place part{plan.id, plan.start_of_arena(plan.arena_at(request.place.offset))};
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
    const auto operation = runtime::take<HeapOperation>(payload);
    const std::size_t arena = segment.plan.arena_at(request.place.offset);
    const bool served = segment.memory.try_heap(arena, rank, [&](SegmentMemory::HeapCall call) {
        while (!payload.empty()) call({HeapOperation::Op::free}, runtime::take<std::uint64_t>(payload));
        std::array<std::uint64_t, HeapOperation::kMostTimes> room;
        const std::span results(room.data(), operation.times);
        for (std::uint64_t& result : results)
            result = call(operation, request.place.offset - segment.plan.start_of_arena(arena));
        const std::uint64_t status = call({HeapOperation::Op::status}, 0);
        copy_bytes(outbox_.reply(rank, {request.id, status}, results.size_bytes()), std::as_bytes(results));
    });
    // What a block's last owner wrote to it must not arrive after what the next one writes.
    if (served && segment.plan.is_lazy()) consistency_.reply(rank, {request.id});
    return served;
}

} // namespace yasmin::runtime
