#include "runtime/api/shmem/symmetric_heap.hpp"

#include "runtime/ipc/no_memory.hpp"

namespace yasmin::shmem {

using namespace runtime;

namespace {

/// A power of two, so that what is aligned in the first PE's part is aligned in all.
std::size_t agree_on_span(Runtime& runtime, std::size_t least_size) {
    Group& world = runtime.groups.world();
    // Rounding up may double it, for which only the address space has room to spare.
    const std::size_t shares =
        static_cast<std::size_t>(world.size()) * (file_size_limit() == kUnlimited ? 1 : 2);
    return std::bit_ceil(runtime.segments.agree_on_span(world, least_size, shares));
}

} // namespace

SymmetricHeap::SymmetricHeap(Runtime& runtime, std::size_t least_size)
    : runtime_(runtime),
      span_(agree_on_span(runtime, least_size)),
      segment_(runtime.segments.create(runtime.groups.world(),
                                       {.kind = SCI_EXPLICIT,
                                        .sizes = std::vector(runtime.groups.world().size(), span_),
                                        .sparse = true,
                                        .bookkeeping_per_member = Arena::bookkeeping_size(span_)})),
      region_{segment_.plan().base + runtime.services.job.rank * span_, span_, segment_.base(), span_},
      arena_(segment_.metadata().bookkeeping(runtime.services.job.rank), segment_.plan().base, span_,
             nullptr) {}

std::uint64_t SymmetricHeap::offset_of(const void* block) const {
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(block) - region_.start;
    if (arena_.size_of(offset) == 0)
        fail("{} is not a block of the symmetric heap, or is free already", block);
    return offset;
}

/// A barrier that also finds out whether the PEs mean different blocks.
void SymmetricHeap::checked_barrier(std::uint64_t offset, std::size_t size) {
    runtime_.rma.complete();
    segment_.group->barrier(Signature::of(Signature::Call::barrier, {offset, size}));
}

std::byte* SymmetricHeap::allocate(std::size_t size, std::size_t alignment, bool zeroed) {
    const std::optional<Arena::Block> block = arena_.allocate(size, alignment);
    // The hosts' budgets differ, so the arena knows nothing of them and stays the same in all PEs.
    Budget& budget = runtime_.services.server.control_block().budget;
    const std::size_t growth =
        block ? std::max(block->offset + size, segment_.charged) - segment_.charged : 0;
    const bool fits_here = block && budget.charge(growth);
    if (!fits_here) report_no_memory(runtime_.services, runtime_.services.job.host(), size, span_);
    runtime_.rma.complete();
    int fits = fits_here;
    segment_.group->all_reduce(&fits, &fits, 1, reducer_for<int>(SCI_MIN), mix(size, alignment));
    if (!fits) {
        if (fits_here) budget.refund(growth);
        if (block) arena_.free(block->offset);
        segment_.group->barrier(); // so that the budget is whole again before anyone retries
        return nullptr;
    }
    segment_.charged += growth;
    auto* start = reinterpret_cast<std::byte*>(region_.start + block->offset);
    if (zeroed && !block->untouched) {
        std::memset(start, 0, size);
        segment_.group->barrier();
    }
    return start;
}

std::byte* SymmetricHeap::resize(void* block, std::size_t size) {
    const std::uint64_t offset = offset_of(block);
    const std::size_t room = arena_.size_of(offset);
    if (size <= room && size > room / 2) {
        checked_barrier(offset, size);
        return static_cast<std::byte*>(block);
    }
    std::byte* moved = allocate(size);
    if (!moved) return size <= room ? static_cast<std::byte*>(block) : nullptr;
    std::memcpy(moved, block, std::min(size, room));
    free(block);
    return moved;
}

void SymmetricHeap::free(void* block) {
    const std::uint64_t offset = offset_of(block);
    checked_barrier(offset, 0);
    arena_.free(offset);
}

} // namespace yasmin::shmem
