#include "runtime/dsm/heap_releases.hpp"

#include <bit>

#include "runtime/dsm/heap_requests.hpp"

namespace yasmin::runtime {
namespace {

using msg::HeapOperation;
using Op = HeapOperation::Op;

Run pages_at(std::uint64_t offset, std::uint64_t size) { return {offset / page_size(), size / page_size()}; }

/// Whether so many stripes of one host, from that one on, lie in one area.
bool are_stripes(const Layout& layout, std::uint64_t first, std::uint64_t count) {
    if (!layout.is_striped(first) || first % Layout::kStripe != 0) return false;
    const Layout::StripedArea& area = layout.area_at(first);
    return count <= layout.part_size(0) / Layout::kStripe - (first - area.start) / area.row();
}

} // namespace

void HeapReleases::take(HostedSegment& segment, Node rank, const msg::UseHeap& request,
                        const HeapOperation& operation) {
    const Layout& layout = segment.plan.layout;
    const std::uint64_t offset = request.place.offset;
    const std::size_t member = layout.extent_at(offset).member;
    const std::uint64_t stripes = operation.op == Op::release_share ? operation.size / Layout::kStripe : 0;
    if ((stripes > 0 && !are_stripes(layout, offset, stripes)) || layout.parts[member].host != outbox_.self())
        fail("rank {} frees memory whose home is elsewhere", rank);
    Part& part = parts_.try_emplace({segment.plan.id, layout.parts[member].start}, *this, segment, member)
                     .first->second;
    part.requests.push_back({rank, request.id, operation, offset, stripes});
    if (part.requests.size() == 1) advance(part);
}

void HeapReleases::advance(Part& part) {
    const SegmentPlan& plan = part.segment.plan;
    while (!part.requests.empty()) {
        if (!discard(part)) return;
        Request& request = part.requests.front();
        if (request.stripes_left > 0) {
            part.pages = pages_at(request.next_stripe, Layout::kStripe);
            request.next_stripe += plan.layout.area_at(request.next_stripe).row();
            --request.stripes_left;
            continue;
        }
        if (!part.segment.memory.try_heap(part.member, request.rank,
                                          [&](SegmentMemory::HeapCall call) { take_next_run(part, call); })) {
            part.delay =
                std::clamp(2 * part.delay, HeapRequests::kShortestDelay, HeapRequests::kLongestDelay);
            return part.timer.set(timers_.now() + part.delay);
        }
        part.delay = {};
        if (part.pages.count > 0) continue;
        outbox_.reply(request.rank, {request.id});
        if (plan.is_lazy()) consistency_.reply(request.rank, {request.id}); // with the notices
        part.requests.pop_front();
    }
    parts_.erase({plan.id, plan.layout.parts[part.member].start});
}

/// True when no pages are left. If not, `advance` is called again.
bool HeapReleases::discard(Part& part) {
    if (part.pages.count == 0) return true;
    Pages* const pages = part.segment.pages.get();
    if (!pages) {
        part.segment.memory.remove(std::exchange(part.pages, {0, 0}));
        return true;
    }
    part.pages = pages->discard(part.pages);
    if (part.pages.count == 0) return true;
    if (pages->is_requested(part.pages.first)) {
        pages->wait_for(part.pages.first, [this, &part] { advance(part); });
    } else {
        part.timer.set(timers_.now() + 1ns); // other requests get their turn
    }
    return false;
}

/// Tells the arena what has been discarded. Leaves no pages if the first request is complete.
void HeapReleases::take_next_run(Part& part, SegmentMemory::HeapCall call) {
    Request& request = part.requests.front();
    if (request.operation.op == Op::release_share) {
        call({.op = Op::remove_share, .size = request.operation.size}, 0);
        return;
    }
    if (request.withdrawn) call({Op::note_released}, *request.withdrawn);
    const auto run = std::bit_cast<HeapOperation::ChunkRun>(
        call({.op = Op::withdraw_excess, .size = request.operation.size}, 0));
    request.withdrawn = run.first * HeapOperation::kChunk;
    part.pages = pages_at(part.segment.plan.start_of_arena(part.member) + *request.withdrawn,
                          run.count * HeapOperation::kChunk);
}

} // namespace yasmin::runtime
