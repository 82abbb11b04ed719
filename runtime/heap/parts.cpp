#include "runtime/heap/parts.hpp"

#include "runtime/heap/bad_free.hpp"
#include "runtime/memory/memory_meter.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

using Op = HeapOperation::Op;

Parts::Parts(Services& services, const Segment& segment, std::size_t own_member)
    : own_arena_(
          arena_of(segment.plan(), segment.metadata(), own_member, services.server.control_block().budget)),
      services_(services),
      segment_(segment),
      own_member_(own_member),
      span_(segment.layout().part_size(0)),
      remote_parts_(services, segment) {
    const bool is_pinned = may_be_pinned(services, segment);
    use_own([&](Arena& arena) {
        arena.chunks().allow_extra_reserve(most_extra_reserve(services));
        if (is_pinned) arena.chunks().never_release();
    });
}

Arena Parts::local_arena(std::size_t number) const {
    return arena_of(plan(), segment_.metadata(), number, services_.server.control_block().budget);
}

std::byte* Parts::address_of(std::size_t arena, std::uint64_t offset) const {
    const std::size_t hosts = plan().area_of(arena) ? plan().area_of(arena)->homes.size() : 1;
    return segment_.base() + plan().start_of_arena(arena) + offset * hosts;
}

std::uint64_t Parts::run(const HeapOperation& operation, std::size_t arena, std::uint64_t offset) {
    if (is_local(arena)) {
        std::uint64_t result = 0;
        const auto use = [&](Arena& locked) {
            result = run_on(locked, operation, offset, services_.job.rank);
        };
        if (arena == own_member_) return use_own(use), result;
        Arena other = local_arena(arena);
        return use_locked(other, arena, use), result;
    }
    const RemoteParts::Outcome outcome = remote_parts_.run(operation, arena, offset);
    if (!any_to_return) any_to_return = true;
    if (operation.op == Op::free && !any_freed) any_freed = true;
    if (outcome.status != 0) act_on(outcome.status, arena);
    return outcome.result;
}

HeapBlock Parts::allocate(std::size_t member, std::size_t size, std::size_t alignment) {
    const std::uint64_t result = size <= span_ ? run({Op::allocate, 1, size, alignment}, member) : kHeapFull;
    if (result == kHeapFull) return {};
    return {address_of(member, result & ~kZeroedBlock), (result & kZeroedBlock) != 0};
}

void Parts::return_blocks(bool unused) {
    for (const auto& [arena, status] : remote_parts_.return_blocks(unused)) act_on(status, arena);
}

void Parts::act_on(std::uint64_t status, std::size_t arena) {
    if (status & HeapOperation::kHasBadFree) report_bad_free(arena);
    if (status & HeapOperation::kHasExcess) release_excess(arena, false);
}

void Parts::report_bad_free(std::size_t arena) {
    Arena::BadFree bad{};
    if (is_local(arena)) {
        bad = *local_arena(arena).bad_free();
    } else {
        const std::uint64_t ranks = remote_parts_.run({Op::bad_ranks}, arena, 0).result;
        bad = {remote_parts_.run({Op::bad_block}, arena, 0).result, static_cast<std::uint32_t>(ranks),
               static_cast<std::uint32_t>(ranks >> 32)};
    }
    const std::uint32_t owner = plan().layout.home_of(plan().start_of_arena(arena)).rank;
    end_job(describe_bad_free(address_of(arena, bad.offset), bad, owner));
}

void Parts::end_job(std::string_view reason) const { services_.server.end_job_for(reason); }

void Parts::release_excess(std::size_t member, bool all) {
    if (is_closed_) return;
    if (is_local(member)) {
        Arena arena = local_arena(member);
        const std::scoped_lock guard(arena);
        if (all) arena.empty_quarantine();
        if (!segment_.is_paged()) arena.release_excess(address_of(member, 0), all);
        if (!arena.chunks().has_excess(all) && !(all && arena.chunks().any_withdrawn())) return;
    }
    remote_parts_.release({.op = Op::release_excess, .size = all}, member, 0);
}

void Parts::release_share(const std::byte* stripe, std::size_t size) {
    const std::uint64_t offset = segment_.offset_of(stripe);
    const std::size_t member = plan().layout.extent_at(offset).member;
    remote_parts_.release({.op = Op::release_share, .size = size}, member,
                          offset - plan().start_of_arena(member));
}

std::size_t most_extra_reserve(const Services& services) {
    constexpr std::size_t kShareOfHost = 8;
    return lowest_memory_limit().limit / kShareOfHost / services.job.local_size;
}

bool may_be_pinned(Services& services, const Segment& segment) {
    bool pins = false;
    if (segment.spans_hosts() && !segment.is_paged())
        services.messaging->network().main().send([&](Endpoint& endpoint) { pins = endpoint.pins_memory(); });
    return pins;
}

} // namespace yasmin::runtime
