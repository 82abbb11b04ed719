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
             nullptr),
      is_pinned_(may_be_pinned(runtime.services, segment_)) {
    std::size_t extra_reserve = most_extra_reserve(runtime.services);
    segment_.group->all_reduce(&extra_reserve, &extra_reserve, 1, reducer_for<std::size_t>(SCI_MIN));
    arena_.chunks().allow_extra_reserve(extra_reserve);
    if (is_pinned_) arena_.chunks().never_release();
}

std::uint64_t SymmetricHeap::offset_of(const void* block) {
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(block) - region_.start;
    if (arena_.size_of(offset) > 0) return offset;
    arena_.refuse(offset, 0);
    if (arena_.bad_free()->earlier_rank != Arena::BadFree::kUnknown) {
        fail(
            "double free: the block at {} is freed twice; every PE frees it once, and does not reallocate it "
            "afterwards",
            block);
    }
    fail(
        "{} is not a block of the symmetric heap, or is free already; give the pointer that this PE got from "
        "shmem_malloc, once",
        block);
}

/// A barrier that also finds out whether the PEs mean different blocks.
void SymmetricHeap::checked_barrier(std::uint64_t offset, std::size_t size) {
    runtime_.rma.complete();
    segment_.group->barrier(Signature::of(Signature::Call::barrier, {offset, size}));
}

/// Releases the same runs in all PEs.
void SymmetricHeap::release_excess(bool all) {
    arena_.release_excess(reinterpret_cast<std::byte*>(region_.start), all);
    const std::size_t kept = std::min(segment_.charged, arena_.reserved());
    runtime_.services.server.control_block().budget.refund(std::exchange(segment_.charged, kept) - kept);
}

/// If it fails, all PEs have given up their reserves. `fits_here` tells whether others are to blame.
std::optional<Arena::Block> SymmetricHeap::try_allocate(std::size_t size, std::size_t alignment,
                                                        bool& fits_here) {
    const std::optional<Arena::Block> block = arena_.allocate(size, alignment);
    // The hosts' budgets differ, so the arena knows nothing of them and stays the same in all PEs. One that
    // releases nothing also holds the blocks that were refused, which have no memory.
    Budget& budget = runtime_.services.server.control_block().budget;
    const std::size_t needed = !block ? 0 : is_pinned_ ? block->offset + size : arena_.reserved();
    const std::size_t growth = std::max(needed, segment_.charged) - segment_.charged;
    fits_here = block && (growth == 0 || budget.charge(growth));
    runtime_.rma.complete();
    int fits = fits_here;
    segment_.group->all_reduce(&fits, &fits, 1, reducer_for<int>(SCI_MIN), mix(size, alignment));
    if (fits) return segment_.charged += growth, block;
    if (fits_here) budget.refund(growth);
    if (block) arena_.free(block->offset, 0);
    release_excess(true);
    Heap::release_reserves(runtime_.services.job.host());
    segment_.group->barrier(); // so that the budget is whole again before anyone retries
    return {};
}

std::byte* SymmetricHeap::allocate(std::size_t size, std::size_t alignment, bool zeroed) {
    bool fits_here = false;
    std::optional<Arena::Block> block = try_allocate(size, alignment, fits_here);
    if (!block) block = try_allocate(size, alignment, fits_here);
    if (!block) {
        if (!fits_here) report_no_memory(runtime_.services, runtime_.services.job.host(), size, span_);
        return nullptr;
    }
    auto* start = reinterpret_cast<std::byte*>(region_.start + block->offset);
    if (zeroed && !block->zeroed) {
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
    arena_.free(offset, 0);
    if (arena_.chunks().has_excess(false)) release_excess(false);
}

} // namespace yasmin::shmem
