/* allocating heap|malloc: the time of allocation in a fragmented heap, and of a loop over one large block. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yasmin.h>

#include "measure.h"

enum { MILLION = 1000000, CHUNK = 64 << 10, MIB = 1 << 20 };

static int with_heap;
static void* blocks[MILLION];

static void* allocate(size_t alignment, size_t size) {
    void* const block =
        with_heap ? sci_heap_aligned_alloc(0, alignment, size) : aligned_alloc(alignment, size);
    if (!block) fprintf(stderr, "no memory for %zu bytes\n", size), exit(1);
    return block;
}

static void deallocate(void* block) { with_heap ? sci_heap_free(block) : free(block); }

static void deallocate_all(int count) {
    for (int i = 0; i < count; ++i) deallocate(blocks[i]);
}

/* Frees a random one of so many blocks, and allocates one of a random size. */
static double churn(int count) {
    unsigned seed = 1;
    for (int i = 0; i < count; ++i) blocks[i] = allocate(16, 16 + rand_r(&seed) % 128 * 16);
    const double start = now();
    for (int step = 0; step < MILLION; ++step) {
        const int i = rand_r(&seed) % count;
        deallocate(blocks[i]);
        blocks[i] = allocate(16, 16 + rand_r(&seed) % 128 * 16);
    }
    const double each = (now() - start) / MILLION;
    deallocate_all(count);
    return each;
}

/* No hole is long enough or, with an alignment, few are aligned. */
static double after_holes(int holes, size_t alignment) {
    for (int i = 0; i < 2 * holes; ++i) blocks[i] = allocate(16, (i % 2 ? 1 : 2) * CHUNK);
    for (int i = 0; i < holes; ++i) deallocate(blocks[2 * i]);
    const double start = now();
    for (int i = 0; i < holes; ++i) blocks[2 * i] = allocate(alignment, (alignment > CHUNK ? 2 : 3) * CHUNK);
    const double each = (now() - start) / holes;
    deallocate_all(2 * holes);
    return each;
}

static void use_large_block(void) {
    enum { SIZE = 64 * MIB };
    volatile char* const block = allocate(16, SIZE);
    for (int at = 0; at < SIZE; at += 4096) block[at] = 1;
    deallocate((void*)block);
}

int main(int argc, char** argv) {
    with_heap = argc > 1 && strcmp(argv[1], "heap") == 0;
    if (sci_init(&argc, &argv) || sci_heap_create(0)) return 1;
    report("large_loop", median_time(15, use_large_block));
    report("churn_few", churn(MILLION / 1000));
    report("churn_many", churn(MILLION));
    report("large_few", after_holes(1000, 16));
    report("large_many", after_holes(64000, 16));
    report("aligned_few", after_holes(1000, 8 * CHUNK));
    report("aligned_many", after_holes(64000, 8 * CHUNK));
    return 0;
}
