#include "runtime/rank/segments.hpp"

#include "base/process.hpp"
#include "runtime/heap/refund.hpp"
#include "runtime/ipc/no_memory.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/profile/probes.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

using Call = Signature::Call;

// Far from where programs, libraries and AddressSanitizer put things in a 47-bit address space.
constexpr std::uintptr_t kFirstAddress = 0x2000'0000'0000;
constexpr std::size_t kLargestSegment = std::size_t{32} << 40;
constexpr std::size_t kLargestHeap = std::size_t{2} << 40;
constexpr int kOwnProposals = 16, kProposals = 32;
constexpr std::size_t kSpanUnit = 2 << 20;
/// How long slower members get to retire a segment too, before its memory counts as taken.
constexpr Duration kLongestReclaim = 10s;

ApiError no_memory(std::string text) { return {SCI_ERR_NO_MEMORY, std::move(text)}; }

std::size_t size_of(const Segments::Request& request) {
    std::size_t sum = 0;
    for (const std::size_t size : request.sizes) sum += std::min(size, SIZE_MAX - sum);
    return request.total.value_or(sum);
}

/// Fills in the plan's layout, and returns 0 or why there can be none.
ApiError lay_out(const Job& job, const Group& group, const Segments::Request& request, SegmentPlan& plan) {
    if (request.kind < SCI_COHERENT || request.kind > SCI_EXPLICIT) {
        return {SCI_ERR_ARGUMENT,
                fmt::format("the kind is {}; it must be SCI_COHERENT, SCI_RELEASE or SCI_EXPLICIT",
                            request.kind)};
    }
    if (std::ssize(request.sizes) != group.size()) return SCI_ERR_ARGUMENT;
    const auto too_large = [&] { return no_memory(describe_no_addresses(size_of(request))); };
    Layout& layout = plan.layout;
    for (int member = 0; member < group.size(); ++member) {
        if (request.sizes[member] > kLargestSegment - layout.period) return too_large();
        const int rank = group.job_ranks()[member];
        layout.parts.push_back({layout.period, static_cast<std::uint32_t>(rank), job.locations[rank].host});
        layout.period += request.sizes[member];
    }
    layout.size = request.total.value_or(layout.period);
    if (request.striped) add_striped_areas(layout, request.partly_striped);
    return layout.size > kLargestSegment || plan.file_size() > file_size_limit() ? too_large() : SCI_OK;
}

Signature signature_of(const Segments::Request& request) {
    std::uint64_t digest = 0;
    for (const std::size_t size : request.sizes) digest = mix(digest, size + 1);
    return Signature::of(Call::create_segment, {digest, static_cast<std::uint64_t>(request.kind),
                                                request.total.value_or(-1), request.sparse});
}

/// A host's first member charges for all of them.
std::size_t bytes_to_charge(const Group& group, const Layout& layout) {
    std::size_t bytes = 0;
    for (const int member : group.local_members()) bytes += layout.bytes_of_member(member);
    return group.leads_host() ? bytes : 0;
}

/// The bytes that the limits of this process let a heap span.
std::size_t allowed_heap() {
    // With lock words and bookkeeping, its memory file is up to 1.7 times as large.
    return std::min(address_space_left() / 4, file_size_limit() / 17 * 10);
}

/// The segment gets the name that the first member proposes.
Mapping take_over(Group& group, Id name, void* address, SegmentPlan& plan) {
    group.broadcast(std::as_writable_bytes(std::span(&name, 1)), 0);
    plan.id = name;
    plan.base = reinterpret_cast<std::uintptr_t>(address);
    return {address, plan.mapped_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED};
}

/// Runs a step that may fail in this member alone, and returns 0 or why it did.
ApiError attempt(FunctionRef<void()> step) {
    try {
        step();
        return SCI_OK;
    } catch (const ApiError& refused) {
        return refused;
    } catch (const Error& error) {
        if (errno == ENOMEM) return no_memory(fmt::format("{}: {}", own_host_name(), error.what()));
        print_diagnostic(error.what());
        return SCI_ERR_SYSTEM;
    }
}

} // namespace

/// The first member proposes addresses until one is free in all.
Mapping Segments::agree_on_addresses(Group& group, SegmentPlan& plan) {
    const std::size_t size = plan.mapped_size();
    std::vector<Mapping> refused; // kept, so that the kernel proposes something else
    std::uintptr_t search_from = kFirstAddress;
    for (int round = 0; round < kProposals; ++round) {
        Mapping reservation;
        if (group.rank() == 0 && round < kOwnProposals) {
            plan.base = segment_index.first_gap(search_from, size);
            search_from = round_up(plan.base + size + (std::size_t{1} << (28 + round)), kSpanUnit);
            reservation = reserve_addresses(plan.base, size);
        } else if (group.rank() == 0) { // the address space is smaller than we thought
            plan.base = round_up(
                reinterpret_cast<std::uintptr_t>(reserve_addresses(0, size + kSpanUnit).data()), kSpanUnit);
            if (plan.base != 0) reservation = reserve_addresses(plan.base, size);
        }
        std::array<std::uint64_t, 2> proposal{groups_.fresh_id(), plan.base};
        group.broadcast(std::as_writable_bytes(std::span(proposal)), 0);
        plan.id = proposal[0];
        plan.base = proposal[1];
        if (group.rank() != 0 && plan.base != 0) reservation = reserve_addresses(plan.base, size);
        int taken = reservation.data() != nullptr;
        group.all_reduce(&taken, &taken, 1, reducer_for<int>(SCI_MIN));
        if (taken) return reservation;
        if (round >= kOwnProposals) refused.push_back(std::move(reservation));
    }
    throw no_memory(describe_no_addresses(plan.layout.size));
}

PageTrap& Segments::page_trap() {
    if (!trap_) {
        trap_ = open_page_trap();
        services_.server.post(message_of(msg::WatchPages{static_cast<std::uint32_t>(trap_->back_end())}), {},
                              {trap_->descriptor()});
    }
    return *trap_;
}

OwnedSegment& Segments::map(Group& group, const SegmentPlan& plan, Mapping reservation, const Fd& file) {
    const std::scoped_lock guard(mutex_);
    OwnedSegment& segment = segments_.emplace_back(plan, std::move(reservation), file, services_.job.host(),
                                                   group.spans_hosts() ? &page_trap() : nullptr);
    segment.group = &group;
    return segment;
}

bool Segments::retry_while_reclaiming(FunctionRef<bool()> attempt) {
    const std::atomic<std::size_t>& retired = services_.server.control_block().retired_segments;
    for (std::size_t seen = retired; !attempt(); seen = retired) {
        const Waiter::WaitOptions options{.unannounced = true,
                                          .deadline = last_retirement_.load() + kLongestReclaim};
        if (seen == 0 || !services_.waiter.until([&] { return retired != seen; }, options)) return false;
    }
    return true;
}

bool Segments::charge(const Group& group, std::size_t bytes) {
    Budget& budget = services_.server.control_block().budget;
    const auto attempt = [&] {
        return budget.charge(bytes) || (Heap::release_reserves(services_.job.host()), budget.charge(bytes));
    };
    // If all ranks are in this call, none is about to retire anything.
    return group.size() == services_.job.size() ? attempt() : retry_while_reclaiming(attempt);
}

OwnedSegment& Segments::create(Group& group, const Request& request) {
    const NoCancellation no_cancellation;
    SegmentPlan plan{.kind = request.kind, .bookkeeping_per_member = request.bookkeeping_per_member};
    group.agree(signature_of(request), lay_out(services_.job, group, request, plan));
    unmap_reclaimed();
    Mapping reservation = request.over ? take_over(group, groups_.fresh_id(), request.over, plan)
                                       : agree_on_addresses(group, plan);

    OwnedSegment* segment = nullptr;
    const ApiError outcome = attempt([&] {
        Fd unwanted, &file = request.file ? *request.file : unwanted;
        file = services_.server.share(plan.id, plan.file_size(), group.local_size());
        segment = &map(group, plan, std::move(reservation), file);
        const std::size_t home_bytes = request.sparse ? 0 : bytes_to_charge(group, plan.layout);
        if (!charge(group, home_bytes))
            throw no_memory(describe_no_memory(services_, services_.job.host(), home_bytes));
        segment->charged = home_bytes;
        if (!segment_index.add(*segment))
            throw no_memory("a rank has too many segments and heaps; destroy some");
        if (!segment->spans_hosts()) return;
        services_.server.call(msg::Attach{}, {file_of_record(plan).get(), file.get()});
        if (segment->is_paged()) return;
        services_.messaging->network().main().send([&](Endpoint& endpoint) {
            endpoint.expose(plan.id, {segment->base(), segment->size()});
        });
    });
    try {
        group.agree(Signature::exactly(Call::create_segment), outcome);
    } catch (const ApiError&) {
        if (segment) drop(*segment);
        group.barrier(); // so that the budget is whole again before anyone retries
        throw;
    }
    profile::note_segment(plan.id, segment->base(), segment->size(), plan.kind, request.sparse);
    return *segment;
}

std::size_t Segments::agree_on_span(Group& group, std::size_t first_size, std::size_t shares) {
    const NoCancellation no_cancellation;
    std::size_t span = std::min(kLargestHeap / group.size(), allowed_heap() / shares);
    span = std::min(span, 2 * std::min(span, services_.server.control_block().budget.limit()));
    group.all_reduce(&span, &span, 1, reducer_for<std::size_t>(SCI_MIN), first_size);
    return round_up(
        std::clamp(first_size, std::max(span / kSpanUnit * kSpanUnit, kSpanUnit), kLargestSegment),
        kSpanUnit);
}

/// They take addresses that the parts, or other heaps, must not miss.
bool Segments::agree_on_partial_areas(Group& group, std::size_t span, std::size_t hosts) {
    const NoCancellation no_cancellation;
    std::unique_lock guard(mutex_);
    const bool is_first = std::none_of(segments_.begin(), segments_.end(),
                                       [](const OwnedSegment& segment) { return segment.heap.has_value(); });
    guard.unlock();
    const std::size_t most = std::min(allowed_heap(), (is_first ? 8 : 2) * kLargestHeap);
    int fit = span <= most / (group.size() + kStripedSpansWithPartial * hosts);
    group.all_reduce(&fit, &fit, 1, reducer_for<int>(SCI_MIN));
    return fit != 0;
}

Heap& Segments::create_heap(Group& group, std::size_t first_size, int kind, Fd* file) {
    const bool striped = group.spans_hosts() && kind != SCI_EXPLICIT;
    const std::size_t hosts = std::min<std::size_t>(group.size(), services_.job.hosts); // at most
    const std::size_t span = agree_on_span(group, first_size, group.size() + (striped ? hosts : 0));
    OwnedSegment& segment =
        create(group, {.kind = kind,
                       .sizes = std::vector(group.size(), span),
                       .sparse = true,
                       .bookkeeping_per_member = Arena::bookkeeping_size(span),
                       .file = file,
                       .striped = striped,
                       .partly_striped = striped && hosts > 2 && agree_on_partial_areas(group, span, hosts)});
    Heap& heap = segment.heap.emplace(services_, segment, group.rank());
    try {
        group.agree(Signature::exactly(Call::create_segment),
                    heap.reserve(first_size)
                        ? SCI_OK
                        : no_memory(describe_no_memory(services_, services_.job.host(), first_size)));
    } catch (const ApiError&) {
        destroy(segment);
        throw;
    }
    return heap;
}

void Segments::destroy(OwnedSegment& segment) {
    Group& group = *segment.group;
    Heap::return_all(); // no request may be left for a server that has dropped the segment
    if (segment.heap) segment.heap->close();
    group.barrier(Signature::of(Call::destroy_segment, {segment.id()}));
    drop(segment);
    group.barrier();
}

void Segments::drop(OwnedSegment& segment) {
    const NoCancellation no_cancellation;
    if (segment.spans_hosts()) {
        withdraw(segment);
        services_.server.call(msg::Detach{segment.id()});
    }
    segment_index.remove(segment);
    Budget& budget = services_.server.control_block().budget;
    budget.refund(segment.charged);
    if (segment.heap) {
        segment.heap.reset();
        refund_arena(segment.plan(), segment.metadata(), segment.group->rank(), budget);
    }
    const std::scoped_lock guard(mutex_);
    segments_.remove_if([&](const OwnedSegment& other) { return &other == &segment; });
}

void Segments::withdraw(const Segment& segment) {
    services_.messaging->network().main().send([&](Endpoint& endpoint) { endpoint.withdraw(segment.id()); });
}

void Segments::retire(OwnedSegment& segment) {
    const NoCancellation no_cancellation;
    ControlBlock& control_block = services_.server.control_block();
    Heap::return_all();
    segment.heap.reset();
    if (segment.spans_hosts()) services_.server.call(msg::Detach{segment.id(), true});
    segment_index.remove(segment);
    segment.close_trapped_pages();

    Retirement& retirement = segment.metadata().retirement();
    retirement.charged += segment.charged;
    last_retirement_ = Clock::now();
    if (!retirement.begun.exchange(true)) ++control_block.retired_segments;
    if (++retirement.members == segment.group->local_size()) {
        if (segment.spans_hosts()) {
            services_.messaging->call(services_.job.host(), msg::Retire{{segment.id()}});
        } else {
            refund_retired(segment.plan(), segment.metadata(), services_.job.host(), control_block);
        }
    }
    {
        const std::scoped_lock guard(mutex_);
        const auto entry = std::find_if(segments_.begin(), segments_.end(),
                                        [&](const OwnedSegment& other) { return &other == &segment; });
        segment.group = nullptr;
        if (segment.spans_hosts() && !segment.is_paged()) {
            retired_.splice(retired_.end(), segments_, entry);
        } else {
            segments_.erase(entry);
        }
    }
    unmap_reclaimed();
}

void Segments::unmap_reclaimed() {
    const std::scoped_lock guard(mutex_);
    retired_.remove_if([&](const OwnedSegment& segment) {
        if (!segment.metadata().retirement().reclaimed) return false;
        withdraw(segment);
        return true;
    });
}

bool Segments::any_over(const Group& group) {
    const std::scoped_lock guard(mutex_);
    return std::any_of(segments_.begin(), segments_.end(),
                       [&](const OwnedSegment& segment) { return segment.group == &group; });
}

void Segments::drop_all() {
    while (!segments_.empty()) drop(segments_.back());
    for (; !retired_.empty(); retired_.pop_back()) withdraw(retired_.back());
}

} // namespace yasmin::runtime
