/* Where the heap's memory comes from, and that it goes back. Needs YASMIN_MEMORY=96M, and from `spills`
 * on three hosts with a rank each. */
#include <sys/mman.h>

#include "../runtime/subject.h"

enum { LIMIT = 96 * MIB, LARGE = 40 * MIB, RESERVE = 16 * MIB };
/* Pages that were pinned or being prefetched may come again, as zeroes. */
enum { STRAY = 3 * MIB };

static sci_heap_p new_heap(int kind) {
    sci_heap_p heap;
    MUST(sci_group_heap_create(sci_world(), 0, kind, &heap));
    return heap;
}

static void* from_rank(int root, void* pointer) {
    MUST(sci_broadcast(sci_world(), &pointer, sizeof pointer, root));
    return pointer;
}

/* On the caller's host. */
static size_t resident(const char* start, size_t size) {
    static unsigned char present[4 * LIMIT / PAGE];
    CHECK(mincore((void*)(start - (uintptr_t)start % PAGE), size, present) == 0);
    size_t count = 0;
    for (size_t page = 0; page < size / PAGE; ++page) count += present[page] & 1;
    return count * PAGE;
}

/* A word in every fourth page, in memory of any kind. */
static void store(char* block, size_t size, uint64_t value) {
    for (size_t at = 0; at < size; at += 4 * PAGE) sci_memcpy(block + at, &value, sizeof value);
}

static void expect(const char* block, size_t size, uint64_t value) {
    for (size_t at = 0; at < size; at += 4 * PAGE) {
        uint64_t found;
        sci_memcpy(&found, block + at, sizeof found);
        CHECK(found == value);
    }
}

/* The first rank is the block's home. The last writes it, and any may free it. */
static void large_blocks(void) {
    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; ++kind) {
        for (int freeing = 0; freeing < 2; ++freeing) {
            sci_heap_p heap = new_heap(kind);
            for (uint64_t round = 1; round <= 2; ++round) {
                char* block = from_rank(1, rank == 1 ? sci_group_heap_calloc(heap, 0, 1, LARGE) : NULL);
                expect(block, MIB, 0);
                barrier();
                if (rank == 0) memset(block + LARGE / 2, 1, LARGE / 2);
                if (rank == ranks - 1) expect(block + 2 * MIB, MIB, 0), store(block, 6 * MIB, round);
                barrier();
                expect(block, 6 * MIB, round);
                CHECK(rank != 0 || resident(block, LARGE) >= LARGE / 2);
                barrier();
                if (rank == freeing * (ranks - 1)) sci_heap_free(block);
                barrier();
                CHECK(resident(block, LARGE) < STRAY);
                barrier();
            }
            MUST(sci_group_heap_destroy(heap));
        }
    }
}

/* The second heap has the addresses of the first, whose pages the home was allowed to write. */
static void explicit_after_coherent(void) {
    for (int round = 0; round < 2; ++round) {
        sci_heap_p heap = new_heap(round == 0 ? SCI_COHERENT : SCI_EXPLICIT);
        if (rank == ranks - 1) sci_heap_free(sci_group_heap_malloc(heap, 0, LARGE));
        barrier();
        if (rank == 0) memset(sci_group_heap_malloc(heap, 0, LARGE), 1, MIB);
        MUST(sci_group_heap_destroy(heap));
    }
}

static void small_blocks(void) {
    enum { COUNT = 60000, STRIDE = 7919 };
    static char* blocks[COUNT];
    for (int freeing = 0; freeing < 2; ++freeing) {
        sci_heap_p heap = new_heap(SCI_COHERENT);
        for (int i = 0; rank == 0 && i < COUNT; ++i)
            memset(blocks[i] = sci_group_heap_malloc(heap, 0, 1000), 1, 1000);
        MUST(sci_broadcast(sci_world(), blocks, sizeof blocks, 0));
        for (long i = 0; rank == freeing * (ranks - 1) && i < COUNT; ++i)
            sci_heap_free(blocks[i * STRIDE % COUNT]);
        barrier();
        CHECK(resident(blocks[0], LIMIT) <= RESERVE + STRAY);
        MUST(sci_group_heap_destroy(heap));
    }
}

static void keep_in_reserve(sci_heap_p heap) {
    for (int round = 0; rank == 0 && round < 4; ++round) {
        char* const block = sci_group_heap_malloc(heap, 0, LARGE);
        memset(block, 1, MIB);
        sci_heap_free(block);
        CHECK(resident(block, MIB) == (round < 2 ? 0 : MIB));
    }
    barrier();
}

static void reserve_is_given_up(void) {
    sci_heap_p keeping = new_heap(SCI_COHERENT), other = new_heap(SCI_RELEASE);
    for (int asking = 0; asking < 2; ++asking) {
        keep_in_reserve(keeping);
        if (rank == asking * (ranks - 1)) {
            void* const block = sci_group_heap_malloc(other, 0, LIMIT);
            CHECK(block);
            sci_heap_free(block);
        }
        barrier();
    }
    keep_in_reserve(keeping);
    size_t sizes[16] = {LIMIT};
    void* base;
    sci_distr_seg_p segment;
    MUST(sci_create_distr_seg(sci_world(), &base, sizes, &segment));
    MUST(sci_destroy_distr_seg(segment));
    MUST(sci_group_heap_destroy(other));
    MUST(sci_group_heap_destroy(keeping));
}

static void spills(void) {
    enum { SIZE = 32 << 10, COUNT = 3 * (LIMIT / SIZE) };
    static char* blocks[COUNT];
    sci_heap_p heap = new_heap(SCI_COHERENT);
    for (int round = 0; rank == 1 && round < 2; ++round) {
        for (int i = 0; i < COUNT; ++i) {
            CHECK((blocks[i] = sci_group_heap_malloc(heap, SCI_HOME_ANY, SIZE)));
            CHECK(sci_heap_get_home(blocks[i]) == (1 + i / (COUNT / 3)) % 3 || (round > 0 && i > COUNT / 4));
            if (round == 0 && i == COUNT / 3)
                CHECK(!sci_group_heap_malloc(heap, 1, SIZE) && !sci_heap_realloc(blocks[0], MIB));
        }
        CHECK(!sci_group_heap_malloc(heap, SCI_HOME_ANY, SIZE));
        for (int i = 0; i < COUNT; ++i) sci_heap_free(blocks[i]);
    }
    MUST(sci_group_heap_destroy(heap));
}

static void interleaves(void) {
    const size_t size = 2 * LIMIT, used = 6 * MIB;
    for (int kind = SCI_COHERENT; kind <= SCI_RELEASE; ++kind) {
        sci_heap_p heap = new_heap(kind);
        for (int round = 0; round < 3; ++round) {
            const int home = round == 0 ? SCI_HOME_INTERLEAVED : SCI_HOME_ANY;
            char* block = from_rank(round, rank == round ? sci_group_heap_calloc(heap, home, 1, size) : NULL);
            CHECK(block && !sci_group_heap_malloc(heap, SCI_HOME_INTERLEAVED, size));
            for (int stripe = 0; stripe < 6; ++stripe)
                CHECK(sci_heap_get_home(block + stripe * MIB) == stripe % 3);
            expect(block, used, 0);
            barrier();
            if (rank == round) store(block, used, 7), store(block + size - used, used, 8);
            barrier();
            expect(block, used, 7), expect(block + size - used, used, 8);
            barrier();
            if (rank == 2) sci_heap_free(block);
            barrier();
            CHECK(resident(block, size) < STRAY);
            barrier();
        }
        if (rank == 0) {
            char* block = sci_group_heap_malloc(heap, 0, used);
            store(block, used, 9);
            CHECK(!sci_heap_realloc(block, LIMIT + MIB));
            CHECK((block = sci_heap_realloc_at(block, SCI_HOME_ANY, LIMIT + MIB)));
            CHECK((block = sci_heap_realloc(block, 2 * used)) && sci_heap_get_home(block + MIB) == 1);
            expect(block, used, 9);
            block = sci_group_heap_aligned_alloc(heap, SCI_HOME_INTERLEAVED, 2 * MIB, used);
            CHECK(block && (uintptr_t)block % (2 * MIB) == 0 && sci_heap_get_home(block + MIB) == 0);
        }
        MUST(sci_group_heap_destroy(heap));
    }
}

static void interleaves_around_a_full_host(void) {
    const size_t size = LIMIT + LARGE;
    sci_heap_p heap = new_heap(SCI_COHERENT);
    for (int full = 0; full < ranks; ++full, barrier()) {
        if (rank != full) continue;
        void* const filler = sci_group_heap_malloc(heap, full, LIMIT);
        char* const block = sci_group_heap_calloc(heap, SCI_HOME_ANY, 1, size);
        CHECK(filler && block);
        for (size_t at = 0; at < size; at += MIB) CHECK(sci_heap_get_home(block + at) != full);
        store(block + size - 4 * MIB, 4 * MIB, 5), expect(block + size - 4 * MIB, 4 * MIB, 5);
        sci_heap_free(block);
        sci_heap_free(filler);
    }
    MUST(sci_group_heap_destroy(heap));
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"large", large_blocks},
                                        {"small", small_blocks},
                                        {"reserve", reserve_is_given_up},
                                        {"spills", spills},
                                        {"interleaves", interleaves},
                                        {"around", interleaves_around_a_full_host},
                                        {"explicit", explicit_after_coherent}};
    return RUN_CASES(cases);
}
