#include "runtime/heap/heap_operation.hpp"

namespace yasmin::runtime {

std::uint64_t run_on(Arena& arena, const HeapOperation& operation, std::uint64_t offset, std::uint32_t rank) {
    using Op = HeapOperation::Op;
    const std::size_t chunks = operation.size / Arena::kChunk;
    const Arena::BadFree* const bad = arena.bad_free();
    switch (operation.op) {
        case Op::allocate: {
            const auto block = std::has_single_bit(operation.alignment)
                                   ? arena.allocate(operation.size, operation.alignment)
                                   : std::nullopt;
            return block ? block->offset | (block->zeroed ? kZeroedBlock : 0) : kHeapFull;
        }
        case Op::free: return arena.free(offset, rank), 0;
        case Op::measure: return arena.size_of(offset);
        case Op::refuse: return arena.refuse(offset, rank), 0;
        case Op::status: return status_of(arena);
        case Op::bad_block: return bad ? bad->offset : 0;
        case Op::bad_ranks: return bad ? bad->rank | std::uint64_t{bad->earlier_rank} << 32 : 0;
        case Op::withdraw: return arena.withdraw(offset, rank);
        case Op::withdraw_excess: {
            const Arena::Range range = arena.withdraw_excess(operation.size != 0);
            return std::bit_cast<std::uint64_t>(
                HeapOperation::ChunkRun{static_cast<std::uint32_t>(range.offset / Arena::kChunk),
                                        static_cast<std::uint32_t>(range.size / Arena::kChunk)});
        }
        case Op::note_released: return arena.note_released(offset), 0;
        case Op::add_share: return arena.chunks().add_share(chunks);
        case Op::overdraw_share: return arena.chunks().overdraw_share(chunks);
        case Op::remove_share: return arena.chunks().remove_share(chunks), 0;
        case Op::release_excess:
        case Op::release_share: break;
    }
    fail("an arena has no such operation");
}

} // namespace yasmin::runtime
