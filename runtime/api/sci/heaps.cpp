#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

Heap& world_heap(const char* call) {
    Runtime* runtime = Runtime::if_running();
    if (!runtime || !runtime->world_heap)
        die(fmt::format("{}: call sci_init and sci_heap_create first", call));
    return *runtime->world_heap;
}

Heap& group_heap(const char* call, sci_heap_p handle) {
    if (!handle || !Runtime::if_running()) die(fmt::format("{}: there is no such heap", call));
    return object_of<Heap>(handle);
}

Heap& heap_holding(const char* call, const void* block) {
    OwnedSegment* segment = OwnedSegment::at(block);
    if (!segment || !segment->heap) die(fmt::format("{}: {} is not a block of any heap", call, block));
    return *segment->heap;
}

std::size_t member_of(const Heap& heap, int rank) {
    const int members = static_cast<int>(heap.members());
    return rank >= 0 && rank < members ? rank : (rank % members + members) % members;
}

void* allocate(Heap& heap, int rank, std::size_t size, std::size_t alignment = Arena::kAlignment) {
    return heap.allocate(member_of(heap, rank), size, alignment).start;
}

void* allocate_zeroed(Heap& heap, int rank, std::size_t count, std::size_t size) {
    if (__builtin_mul_overflow(count, size, &size)) return nullptr;
    const Heap::Block block = heap.allocate(member_of(heap, rank), size);
    if (block.start && !block.zeroed) Runtime::get().rma.zero(block.start, size);
    return block.start;
}

} // namespace

int sci_heap_create(size_t bytes_per_rank) {
    return guarded([&](Runtime& runtime) {
        // The heap grows by itself, so a second call has nothing to add.
        if (runtime.world_heap) return runtime.barrier(runtime.groups.world());
        runtime.world_heap =
            &runtime.segments.create_heap(runtime.groups.world(), bytes_per_rank, SCI_COHERENT);
    });
}

void* sci_heap_malloc(int rank, size_t size) { return allocate(world_heap(__func__), rank, size); }

void* sci_heap_calloc(int rank, size_t count, size_t size) {
    return allocate_zeroed(world_heap(__func__), rank, count, size);
}

void* sci_heap_aligned_alloc(int rank, size_t alignment, size_t size) {
    return allocate(world_heap(__func__), rank, size, alignment);
}

void sci_heap_free(void* block) {
    // After sci_finalize the heaps are gone with all their blocks, but destructors may still run.
    Runtime* runtime = Runtime::if_running();
    if (!block || !runtime) return;
    Heap& heap = heap_holding(__func__, block);
    if (heap.segment().plan().kind == SCI_EXPLICIT)
        runtime->flush(); // a late put must not hit the next owner
    heap.free(block);
}

void* sci_heap_realloc(void* block, size_t size) {
    if (!block) return sci_heap_malloc(sci_get_rank(sci_world()), size);
    Heap& heap = heap_holding(__func__, block);
    const std::size_t old_size = heap.size_of(block);
    if (size <= old_size && size >= old_size / 2) return block;
    // With room to spare, a block that grows in small steps is copied only a few times over.
    const std::size_t home = heap.member_holding(block), roomy = old_size + old_size / 4;
    std::byte* moved = size > old_size && size < roomy ? heap.allocate(home, roomy).start : nullptr;
    if (!moved) moved = heap.allocate(home, size).start;
    if (!moved) return size <= old_size ? block : nullptr;
    sci_memcpy(moved, block, std::min(size, old_size));
    sci_heap_free(block);
    return moved;
}

int sci_group_heap_create(sci_group_p group, size_t bytes_per_rank, int kind, sci_heap_p* heap) {
    return guarded([&](Runtime& runtime) {
        require_together(group_of(group), heap);
        *heap = reinterpret_cast<sci_heap_p>(
            &runtime.segments.create_heap(group_of(group), bytes_per_rank, kind));
    });
}

void* sci_group_heap_malloc(sci_heap_p heap, int rank, size_t size) {
    return allocate(group_heap(__func__, heap), rank, size);
}

void* sci_group_heap_calloc(sci_heap_p heap, int rank, size_t count, size_t size) {
    return allocate_zeroed(group_heap(__func__, heap), rank, count, size);
}

void* sci_group_heap_aligned_alloc(sci_heap_p heap, int rank, size_t alignment, size_t size) {
    return allocate(group_heap(__func__, heap), rank, size, alignment);
}

int sci_group_heap_destroy(sci_heap_p heap) {
    return guarded([&](Runtime& runtime) {
        runtime.rma.complete();
        runtime.segments.destroy(*OwnedSegment::at(object_of<Heap>(heap).segment().base()));
    });
}

int sci_group_heap_retire(sci_heap_p heap) {
    return guarded(__func__, [&](Runtime& runtime) {
        runtime.retire(*OwnedSegment::at(object_of<Heap>(heap).segment().base()));
    });
}
