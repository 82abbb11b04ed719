#include "runtime/server/memory_service.hpp"

#include "runtime/heap/heap_request.hpp"
#include "runtime/profile/page_recorder.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

MemoryService::MemoryService(Endpoint& endpoint, const AddressTable& address_table, std::uint32_t own_host,
                             ControlBlock& control_block, ParkingLot& lot)
    : control_block_(control_block),
      post_(endpoint, address_table, own_host),
      releases_(post_, address_table.hosts.size(), control_block,
                [this](Node rank, const Message& request, Bytes payload) { serve(rank, request, payload); }),
      gate_(own_host),
      transfers_(post_),
      locks_(post_, segments_, lot, releases_.host(), gate_),
      conditions_(post_, releases_) {}

void MemoryService::attach(const LocalRank& rank, const SegmentPlan& plan, Fd file) {
    HostedSegment& segment =
        segments_.try_emplace(plan.id, plan, std::move(file), post_, releases_.host()).first->second;
    segment.frames().add_view(*rank.view);
    mapped_[{rank.view.get(), plan.base + plan.mapped_size()}] = &segment;
}

void MemoryService::detach(const LocalRank& rank, Id id) {
    const auto found = segments_.find(id);
    if (found == segments_.end() || !rank.view) return;
    HostedSegment& segment = found->second;
    if (!segment.frames().has_view(*rank.view)) return;
    mapped_.erase({rank.view.get(), segment.plan().base + segment.plan().mapped_size()});
    faults_.forget(segment, *rank.view);
    segment.frames().remove_view(*rank.view);
    if (segment.frames().has_views()) return;
    transfers_.forget(segment);
    releases_.forget(segment);
    locks_.forget_segment(id);
    segments_.erase(found);
}

void MemoryService::detach_all(const LocalRank& rank) {
    for (auto next = segments_.begin(); next != segments_.end();) detach(rank, next++->first);
}

HostedSegment* MemoryService::segment_of(const LocalRank& rank, std::uintptr_t address) {
    const auto next = mapped_.upper_bound({rank.view.get(), address});
    const bool found =
        next != mapped_.end() && next->first.first == rank.view.get() && next->second->contains(address);
    return found ? next->second : nullptr;
}

void MemoryService::look_for_barrier(const LocalRank& rank) {
    const std::uint64_t passed = control_block_.barriers_passed(rank.local).load(std::memory_order_relaxed);
    if (std::exchange(barriers_seen_[rank.local], passed) != passed) gate_.note_barrier();
}

void MemoryService::review_lock(const LocalRank& rank, Place place) {
    look_for_barrier(rank);
    locks_.review(place);
}

void MemoryService::take_fault(const LocalRank& rank, const Fault& fault) {
    HostedSegment* segment = rank.view ? segment_of(rank, fault.address) : nullptr;
    if (!segment || !segment->is_paged()) return; // gone during a pause
    const std::uint64_t page = (fault.address - segment->plan().base) / page_size();
    const Backoff::Miss miss{{segment->plan().id, page * page_size()}, fault.address % page_size()};
    const bool misses = segment->pages().access(page) < fault.need && !segment->pages().is_on_its_way(page);
    if (!misses || gate_.admits(miss, [this, &rank, fault] { take_fault(rank, fault); }))
        faults_.take(*segment, *rank.view, rank.process, fault);
}

std::optional<std::string> MemoryService::serve_faults(const LocalRank& rank) {
    look_for_barrier(rank);
    collected_.clear();
    rank.view->collect(collected_);
    faults_served_ += collected_.size();
    for (const Fault& fault : collected_) {
        HostedSegment* segment = segment_of(rank, fault.address);
        if (!segment) continue; // the rank has let go of it, and is about to unmap it
        const SegmentPlan& plan = segment->plan();
        const std::uint64_t offset = fault.address - plan.base;
        if (!segment->is_paged()) {
            const std::string culprit =
                fmt::format("rank {} on {} {} {:#x}", rank.rank, post_.host_name(post_.own_host()),
                            fault.need == Access::write ? "stored to" : "loaded from", fault.address);
            if (offset >= plan.layout.size) return culprit + ", past the end of a segment";
            const Layout::Part& home = plan.layout.home_of(offset);
            return fmt::format(
                "{}, in the part of an SCI_EXPLICIT segment that rank {} has on {}; use sci_memcpy or "
                "sci_atomic_* there",
                culprit, home.rank, post_.host_name(home.host));
        }
        if (fault.need == Access::write) locks_.note_write(rank.local, {plan.id, offset / page_size()});
        if (profile::page_recorder && segment->pages().access(offset / page_size()) < fault.need)
            profile::page_recorder->note_fault(rank.local, *rank.view, fault);
        take_fault(rank, fault);
    }
    return {};
}

void MemoryService::serve_heap(HostedSegment& segment, Node rank, const Message& message, Bytes payload) {
    const SegmentPlan& plan = segment.plan();
    if (plan.bookkeeping_per_member == 0 || message.place.offset >= plan.layout.size ||
        message.count > HeapRequest::kMostAtOnce)
        fail("rank {} allocates outside any heap", rank);
    const std::size_t member = plan.layout.extent_at(message.place.offset).member;
    const Arena arena = arena_of(plan, segment.metadata(), member, control_block_.budget);
    const auto request = take<HeapRequest>(payload);
    std::uint64_t refused = 0;
    while (!payload.empty() && refused == 0) {
        const auto block = take<std::uint64_t>(payload);
        if (!HeapRequest{HeapRequest::Op::free}.run(arena, block)) refused = block + 1;
    }
    std::byte* results = post_.answer(rank, message.token, refused, 0, message.count * sizeof(std::uint64_t));
    for (std::size_t done = 0; done < message.count; ++done) {
        const std::uint64_t result =
            request.run(arena, message.place.offset - plan.layout.parts[member].start);
        copy_bytes(results + done * sizeof result, bytes_of(result));
    }
    if (segment.released()) releases_.answer(rank, message.token, 0);
}

void MemoryService::receive(Node from, const Message& message, Bytes payload) {
    if (profile::page_recorder && (message.kind == kPages || message.kind == kRelease)) {
        const auto found = segments_.find(message.place.segment);
        profile::page_recorder->note_arrival(found == segments_.end() ? nullptr : &found->second.plan(),
                                             message.place.offset, payload.size());
    }
    switch (message.kind) {
        case kRelease:
            if (is_demand(static_cast<ReleaseVerb>(message.flags))) gate_.note_demand();
            pages_arrived_ += 1 + payload.size() / page_size();
            [[fallthrough]];
        case kRelay:
        case kCollectNotices:
        case kTakeNotices: return releases_.receive(from, message, payload);
        case kLock:
            return releases_.in_turn(payload,
                                     [this, from, message](Bytes kept) { serve(from, message, kept); });
        default: serve(from, message, payload);
    }
}

void MemoryService::serve(Node from, const Message& message, Bytes payload) {
    if (message.kind == kPing) return void(post_.answer(from, message.token, 0));
    const auto found = segments_.find(message.place.segment);
    if (found == segments_.end()) return; // destroyed while a prefetch or a token was on its way
    switch (message.kind) {
        case kPages:
            if (HostedSegment::page_message_in(message).is_demand()) gate_.note_demand();
            found->second.receive(post_.host_of(from), message, payload);
            pages_arrived_ += message.count;
            break;
        case kLock: locks_.receive(post_.host_of(from), message, payload); break;
        case kReadMemory:
        case kWriteMemory: transfers_.take(found->second, from, message, payload); break;
        case kAtomic: releases_.take_atomic(found->second, from, message, payload); break;
        case kHeapRequest: serve_heap(found->second, from, message, payload); break;
        case kAwaitSignal:
        case kCancelAwait:
        case kSignal: conditions_.receive(from, message); break;
        default: fail("node {} sent a message of no known kind", from);
    }
    post_.flush_if_full();
}

void MemoryService::bound_cache() {
    pages_arrived_ = 0;
    while (true) {
        std::size_t total = 0;
        Pages* fullest = nullptr;
        for (auto& [id, segment] : segments_) {
            if (!segment.is_paged()) continue;
            total += segment.pages().cached();
            if (!fullest || segment.pages().cached() > fullest->cached()) fullest = &segment.pages();
        }
        if (total <= cache_limit_in_pages()) return;
        const std::size_t before = fullest->cached();
        fullest->shrink_cache(before - std::min(before, total - cache_limit_in_pages()));
        if (fullest->cached() == before) return; // all are in use
    }
}

Time MemoryService::follow_up() {
    const Time end_of_pause = gate_.follow_up();
    releases_.follow_up();
    transfers_.continue_ready();
    faults_.resume_ready();
    // Looking costs a step for each segment, which as many pages pay for.
    if (pages_arrived_ >= std::max<std::size_t>(1, std::min(segments_.size(), cache_limit_in_pages() / 16)))
        bound_cache();
    const Time next = std::min(faults_.expire_holds(), end_of_pause);
    // The end of a hold may have let another local request through.
    transfers_.continue_ready();
    return faults_.resume_ready() ? Time{} : next;
}

void MemoryService::tell_statistics() const {
    if (settings().statistics != "on") return;
    print_diagnostic(fmt::format("{} faults, {} messages, {} bytes", faults_served_, post_.messages_sent(),
                                 post_.bytes_sent()));
}

} // namespace yasmin::runtime
