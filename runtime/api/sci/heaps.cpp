#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

constexpr std::size_t kIdUnit = 2 << 20; // an id is an address, and no segment starts in between

Heap& world_heap(Runtime& runtime) {
    if (!runtime.world_heap)
        misuse(SCI_ERR_STATE, "the world has no heap yet; call sci_heap_create in every rank first");
    return *runtime.world_heap;
}

/// Null unless it exists.
Heap* world_heap_if_any() {
    const Runtime* const runtime = Runtime::if_running();
    return runtime ? runtime->world_heap : nullptr;
}

Heap& heap_holding(const void* block) {
    OwnedSegment* const segment = OwnedSegment::at(block);
    if (segment && segment->heap) return *segment->heap;
    misuse(SCI_ERR_ARGUMENT, "{} is not in any heap of this rank; {}", block,
           segment ? "it is in a segment, which goes as a whole with sci_destroy_distr_seg"
                   : "a block of malloc goes to free(), and those of a destroyed heap are gone with it");
}

/// For a call that is given a block of any heap. A wrong one ends the job, whatever is asked for errors.
template <class Use>
void use_block(const char* call, const void* block, const Use& use) {
    check_or_die(call, [&](Runtime& runtime) {
        Heap* const likely = runtime.world_heap;
        use(runtime, likely && likely->is_own(block) ? *likely : heap_holding(block));
    });
}

/// std::has_single_bit is a call of a function on plain x86-64.
bool is_alignment(std::size_t bytes) { return (bytes ^ (bytes - 1)) > bytes - 1; }

struct Request {
    int home;
    std::size_t size, alignment = Arena::kAlignment;
    bool zeroed = false;
};

[[gnu::noinline]] Heap::Block retry(Runtime& runtime, Heap& heap, const Request& request) {
    Heap::Block block;
    const bool may_reclaim = runtime.services.server.control_block().retired_segments > 0;
    const auto attempt = [&] {
        return (block = heap.allocate(request.home, request.size, request.alignment)).start != nullptr;
    };
    if (!may_reclaim || !runtime.segments.retry_while_reclaiming(attempt))
        heap.report_no_memory(request.home, request.size);
    return block;
}

[[gnu::always_inline]] inline void* allocate_in(Runtime& runtime, Heap& heap, const Request& request) {
    Heap::Block block = heap.allocate(request.home, request.size, request.alignment);
    if (!block.start) block = retry(runtime, heap, request);
    if (request.zeroed && block.start && !block.zeroed) runtime.rma.zero(block.start, request.size);
    return block.start;
}

/// `handle` points to that of a group's heap, or is null for the world's.
[[gnu::noinline]] void* allocate_slowly(const char* call, const sci_heap_p* handle, int home,
                                        std::size_t size, std::size_t alignment, bool zeroed) {
    void* block = nullptr;
    guarded(call, [&](Runtime& runtime) {
        Heap& heap = handle ? object_of(*handle) : world_heap(runtime);
        require(is_alignment(alignment), "the alignment is {}; it must be a power of two", alignment);
        block = allocate_in(runtime, heap, {home, size, std::max(alignment, Arena::kAlignment), zeroed});
    });
    return block;
}

[[gnu::always_inline]] inline void* take_cached(const sci_heap_p* handle, int home, std::size_t size) {
    const Heap* const heap = !handle ? world_heap_if_any() : is_open(*handle) ? &object_of(*handle) : nullptr;
    return heap ? heap->take_cached(home, size) : nullptr;
}

[[gnu::always_inline]] inline void* allocate(const char* call, const sci_heap_p* handle, int home,
                                             std::size_t size, std::size_t alignment = Arena::kAlignment) {
    if (alignment <= Arena::kAlignment && is_alignment(alignment)) {
        if (void* const block = take_cached(handle, home, size)) return block;
    }
    return allocate_slowly(call, handle, home, size, alignment, false);
}

void* allocate_zeroed(const char* call, const sci_heap_p* handle, int home, std::size_t count,
                      std::size_t size) {
    if (__builtin_mul_overflow(count, size, &size)) size = SIZE_MAX;
    if (void* const block = take_cached(handle, home, size)) return std::memset(block, 0, size);
    return allocate_slowly(call, handle, home, size, Arena::kAlignment, true);
}

void free_in(Runtime& runtime, Heap& heap, void* block) {
    if (heap.segment().plan().kind == SCI_EXPLICIT) runtime.flush(); // a late put must not hit the next owner
    if (&heap == runtime.world_heap || !heap.free_cached(block)) heap.free(block);
}

[[gnu::noinline]] void free_slowly(void* block) {
    // After sci_finalize the heaps are gone with all their blocks, but destructors may still run.
    if (!block || !Runtime::if_running()) return;
    use_block("sci_heap_free", block, [&](Runtime& runtime, Heap& heap) { free_in(runtime, heap, block); });
}

/// Without a `home`, the block keeps its own.
void* resize(Runtime& runtime, Heap& heap, void* block, std::optional<int> home, std::size_t size) {
    const std::size_t old_size = heap.size_of(block);
    const int old_home = heap.home_of(block);
    const bool may_stay = !home || *home == SCI_HOME_ANY || *home == old_home;
    if (may_stay && size <= old_size && size >= old_size / 2) return block;
    // With room to spare, a block that grows in small steps is copied only a few times over.
    const std::size_t roomy = size > old_size ? std::max(size, old_size + old_size / 4) : size;
    void* moved = may_stay ? heap.allocate(old_home, roomy).start : nullptr;
    if (!moved && may_stay && size <= old_size) return block;
    if (!moved) moved = allocate_in(runtime, heap, {home.value_or(old_home), size});
    if (!moved) return nullptr;
    sci_memcpy(moved, block, std::min(size, old_size));
    free_in(runtime, heap, block);
    return moved;
}

void* reallocate(const char* call, void* block, std::optional<int> home, std::size_t size) {
    if (!block)
        return allocate(call, nullptr, home.value_or(sci_world() ? sci_get_rank(sci_world()) : 0), size);
    void* moved = nullptr;
    use_block(call, block,
              [&](Runtime& runtime, Heap& heap) { moved = resize(runtime, heap, block, home, size); });
    return moved;
}

OwnedSegment& segment_of(sci_heap_p heap) { return *OwnedSegment::at(object_of(heap).segment().base()); }

} // namespace

int sci_heap_create(size_t bytes_per_rank) {
    const auto create = [&](Runtime& runtime) {
        // The heap grows by itself, so a second call has nothing to add.
        if (runtime.world_heap) return runtime.barrier(runtime.groups.world());
        runtime.world_heap =
            &runtime.segments.create_heap(runtime.groups.world(), bytes_per_rank, SCI_COHERENT);
    };
    return guarded(__func__, create, [&] { return arguments("bytes_per_rank", bytes_per_rank); });
}

void* sci_heap_malloc(int rank, size_t size) { return allocate(__func__, nullptr, rank, size); }

void* sci_heap_calloc(int rank, size_t count, size_t size) {
    return allocate_zeroed(__func__, nullptr, rank, count, size);
}

void* sci_heap_aligned_alloc(int rank, size_t alignment, size_t size) {
    return allocate(__func__, nullptr, rank, size, alignment);
}

void sci_heap_free(void* block) {
    const Heap* const heap = world_heap_if_any();
    if (!heap || !heap->free_cached(block)) free_slowly(block);
}

void* sci_heap_realloc(void* block, size_t size) { return reallocate(__func__, block, {}, size); }

void* sci_heap_realloc_at(void* block, int rank, size_t size) {
    return reallocate(__func__, block, rank, size);
}

int sci_heap_get_home(const void* address) {
    int member = 0;
    const int code = guarded(__func__, [&](Runtime&) {
        const Segment& segment = heap_holding(address).segment();
        member = static_cast<int>(segment.layout().extent_at(segment.offset_of(address)).member);
    });
    return code ? code : member;
}

int sci_group_heap_create(sci_group_p group, size_t bytes_per_rank, int kind, sci_heap_p* heap) {
    const auto create = [&](Runtime& runtime) {
        require_together(group_of(group), heap, "the place for the heap's handle is NULL");
        *heap = open_handle<sci_heap_p>(runtime.segments.create_heap(group_of(group), bytes_per_rank, kind));
        segment_of(*heap).heap_handle = *heap;
    };
    return guarded(__func__, create,
                   [&] { return arguments("bytes_per_rank", bytes_per_rank, "kind", name_of_kind(kind)); });
}

void* sci_group_heap_malloc(sci_heap_p heap, int rank, size_t size) {
    return allocate(__func__, &heap, rank, size);
}

void* sci_group_heap_calloc(sci_heap_p heap, int rank, size_t count, size_t size) {
    return allocate_zeroed(__func__, &heap, rank, count, size);
}

void* sci_group_heap_aligned_alloc(sci_heap_p heap, int rank, size_t alignment, size_t size) {
    return allocate(__func__, &heap, rank, size, alignment);
}

sci_heap_id_t sci_group_heap_get_id(sci_heap_p heap) {
    sci_heap_id_t id = 0;
    check_or_die(__func__, [&](Runtime&) { id = object_of(heap).segment().plan().base / kIdUnit; });
    return id;
}

sci_heap_p sci_group_heap_find(sci_heap_id_t id) {
    sci_heap_p heap = nullptr;
    check_or_die(__func__, [&](Runtime&) {
        const void* const base = reinterpret_cast<const void*>(id * kIdUnit);
        const OwnedSegment* const segment = OwnedSegment::at(base);
        require(
            segment && segment->base() == base && segment->heap_handle,
            "this rank has no heap at {}; only members of a heap's group may use it or grow a container that "
            "is tied to it, and only until it is destroyed",
            base);
        heap = segment->heap_handle;
    });
    return heap;
}

int sci_group_heap_destroy(sci_heap_p heap) {
    const auto destroy = [&](Runtime& runtime) {
        runtime.rma.complete();
        runtime.segments.destroy(segment_of(heap));
        close_handle(heap);
    };
    return guarded(__func__, destroy, [&] {
        return is_open(heap) ? arguments("heap", static_cast<const void*>(segment_of(heap).base()))
                             : Arguments();
    });
}

int sci_group_heap_retire(sci_heap_p heap) {
    return guarded(__func__, [&](Runtime& runtime) {
        runtime.retire(segment_of(heap));
        close_handle(heap);
    });
}
