/* Heaps of each kind. A thread allocates a block in any rank's part, fills it, and swaps it into a slot. What
 * it gets in return, most often another rank's block, it checks and frees. */
#include "job.h"

enum { SLOTS = 12, ADDRESS_BITS = 48, TAGS = 1 << 16 };

static sci_heap_p heaps[KINDS]; /* NULL for the world's */
/* A slot holds a block's address, and above it a tag that gives its size and its pattern. */
static _Atomic uint64_t (*slots)[SLOTS];

static void create(void) {
    slots = new_segment(KINDS * sizeof *slots, SCI_COHERENT);
    for (int kind = 0; kind < KINDS; ++kind) {
        heaps[kind] = NULL;
        if (kind != SCI_COHERENT || one_in(&common, 2))
            MUST(sci_group_heap_create(sci_world(), ONE_OF(&common, 0, MIB), kind, &heaps[kind]));
    }
}

static size_t size_of(uint64_t tag) {
    Random random = {hash(tag, 0)};
    return 1 + below(&random, ONE_OF(&random, 16, 100, 100, 1000, 1000, 10000, 40000, 150000));
}

static uint64_t key_of(uint64_t tag) { return hash(tag, 1); }

static void* allocate(Random* random, int kind, size_t size) {
    sci_heap_p from = heaps[kind];
    const int home =
        one_in(random, 3) ? (one_in(random, 2) ? rank : SCI_HOME_ANY) : (int)below(random, ranks);
    size_t alignment = 16;
    void* block;
    if (one_in(random, 4)) {
        block = from ? sci_group_heap_calloc(from, home, size, 1) : sci_heap_calloc(home, size, 1);
        CHECK(block);
        EXPECT_ZEROES(random, kind, block, size);
    } else if (one_in(random, 4)) {
        alignment = ONE_OF(random, 64, PAGE, 32 * PAGE);
        block = from ? sci_group_heap_aligned_alloc(from, home, alignment, size)
                     : sci_heap_aligned_alloc(home, alignment, size);
    } else {
        block = from ? sci_group_heap_malloc(from, home, size) : sci_heap_malloc(home, size);
    }
    CHECK(block && (uintptr_t)block % alignment == 0 && (uintptr_t)block >> ADDRESS_BITS == 0);
    return block;
}

static void check_and_free(Random* random, int kind, uint64_t slot) {
    if (slot == 0) return;
    const uint64_t tag = slot >> ADDRESS_BITS;
    void* block = (void*)(uintptr_t)(slot ^ tag << ADDRESS_BITS);
    size_t size = size_of(tag);
    if (one_in(random, 5)) {
        const size_t new_size = size_of(below(random, TAGS));
        block = sci_heap_realloc(block, new_size);
        CHECK(block);
        if (kind == SCI_EXPLICIT) MUST(sci_flush());
        if (new_size < size) size = new_size;
    }
    EXPECT_PATTERN(random, kind, block, size, key_of(tag), 0);
    sci_heap_free(block);
}

/* More than any reserve, so that the freed memory next to it is released while other threads use the heap. */
static void release(Random* random, int kind) {
    const size_t size = 300 * (size_t)MIB;
    const int home = one_in(random, 2) ? SCI_HOME_INTERLEAVED : (int)below(random, ranks);
    char* const block =
        heaps[kind] ? sci_group_heap_calloc(heaps[kind], home, size, 1) : sci_heap_calloc(home, size, 1);
    if (!block) return; /* others are at it too */
    for (size_t at = 0; at < 3 * MIB; at += MIB) {
        EXPECT_ZEROES(random, kind, block + at, 2 * PAGE);
        store_pattern(random, kind, block + at, 2 * PAGE, at, 0);
    }
    sci_heap_free(block);
}

static void step(struct Thread* thread) {
    Random* random = &thread->random;
    const int kind = any_kind(random);
    if (one_in(random, 40)) release(random, kind);
    const uint64_t tag = below(random, TAGS);
    void* block = allocate(random, kind, size_of(tag));
    store_pattern(random, kind, block, size_of(tag), key_of(tag), 0);
    if (kind != SCI_COHERENT) MUST(sci_flush());
    const uint64_t slot = tag << ADDRESS_BITS | (uintptr_t)block;
    check_and_free(random, kind, atomic_exchange(&slots[kind][below(random, SLOTS)], slot));
}

static void check(void) {
    Random random = {hash(rank, 0)};
    for (int kind = 0; kind < KINDS; ++kind) {
        for (int i = rank; i < SLOTS; i += ranks) check_and_free(&random, kind, slots[kind][i]);
        if (heaps[kind]) MUST(sci_group_heap_destroy(heaps[kind]));
    }
}

const struct Workload heap = {"heap", create, .step = step, .check = check};
