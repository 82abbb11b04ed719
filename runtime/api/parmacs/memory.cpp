// G_MALLOC, and the allocator that a PARMACS program has in place of the C library's.
#include <malloc.h>

#include "runtime/api/parmacs/worker_pool.hpp"
#include "runtime/include/yasmin_parmacs.h"

using namespace yasmin::runtime;
using yasmin::parmacs::WorkerPool;

namespace {

void* with_errno(void* block) {
    if (!block) errno = ENOMEM;
    return block;
}

} // namespace

void* sci_parmacs_allocate(size_t size, long worker) {
    const WorkerPool* pool = WorkerPool::if_running();
    if (!pool) return std::calloc(1, size);
    const int rank = worker < 0 ? SCI_HOME_ANY : static_cast<int>(worker % pool->heap().members());
    return with_errno(sci_heap_calloc(rank, 1, size));
}

void* sci_parmacs_memalign(size_t alignment, size_t size) {
    if (!WorkerPool::if_running()) return memalign(alignment, size);
    return with_errno(sci_heap_aligned_alloc(SCI_HOME_ANY, std::max(alignment, Arena::kAlignment), size));
}

void* sci_parmacs_calloc(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? with_errno(nullptr) : sci_parmacs_allocate(size, -1);
}

void* sci_parmacs_realloc(void* block, size_t size) {
    if (!block) return sci_parmacs_memalign(1, size);
    const Segment* segment = segment_index.find(block);
    if (!segment) return std::realloc(block, size);
    if (WorkerPool::if_running()) return with_errno(sci_heap_realloc_at(block, SCI_HOME_ANY, size));
    // A forked child has a copy of the heap, but not of its metadata.
    void* const moved = std::malloc(size);
    if (moved) std::memcpy(moved, block, std::min(size, segment->size() - segment->offset_of(block)));
    return moved;
}

void sci_parmacs_free(void* block) { segment_index.find(block) ? sci_heap_free(block) : std::free(block); }

int sci_parmacs_posix_memalign(void** block, size_t alignment, size_t size) {
    if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
    void* start = sci_parmacs_memalign(alignment, size);
    if (start) *block = start;
    return start ? 0 : ENOMEM;
}

char* sci_parmacs_strndup(const char* text, size_t most) {
    const std::size_t length = strnlen(text, most);
    auto* copy = static_cast<char*>(sci_parmacs_memalign(1, length + 1));
    if (copy) *std::copy_n(text, length, copy) = '\0';
    return copy;
}

/// The C library would pass the program's block to its own realloc.
long sci_parmacs_getdelim(char** line, size_t* room, int delimiter, void* file) {
    char* read = nullptr;
    std::size_t size = 0;
    const ssize_t length = getdelim(&read, &size, delimiter, static_cast<FILE*>(file));
    const std::unique_ptr<char, decltype(&std::free)> owner(read, &std::free);
    if (length < 0) return length;
    if (!*line || *room <= static_cast<std::size_t>(length)) {
        void* larger = sci_parmacs_realloc(*line, size);
        if (!larger) return -1;
        *line = static_cast<char*>(larger);
        *room = size;
    }
    std::memcpy(*line, read, length + 1);
    return length;
}
