/* Segments, copies and heaps. Needs two ranks or more, YASMIN_MEMORY=512M and YASMIN_CACHE=4M. */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "subject.h"

static void fill(unsigned char* bytes, size_t size, int seed) {
    for (size_t i = 0; i < size; ++i) bytes[i] = (unsigned char)(seed + i + i / 251);
}

static int is_filled(const unsigned char* bytes, size_t size, int seed) {
    for (size_t i = 0; i < size; ++i) {
        if (bytes[i] != (unsigned char)(seed + i + i / 251)) return 0;
    }
    return 1;
}

static void layouts(void) {
    size_t sizes[ranks], total = 0, before = 0, size;
    for (int i = 0; i < ranks; ++i) {
        total += sizes[i] = i % 3 == 1 ? 0 : 3001 * (i + 1);
        if (i < rank) before = total;
    }
    char *base, *own;
    sci_distr_seg_p segment;
    MUST(sci_create_distr_seg(sci_world(), (void**)&base, sizes, &segment));
    MUST(sci_get_own_part(segment, (void**)&own, &size));
    CHECK(own == base + before && size == sizes[rank]);
    for (size_t i = 0; i < size; ++i) CHECK(own[i] == 0);
    memset(own, rank + 1, size);
    barrier();
    for (size_t i = 0; i < total; ++i) CHECK(base[i] == sci_get_home(segment, base + i) + 1);
    CHECK(sci_get_home(segment, base + total) == SCI_ERR_ARGUMENT);
    MUST(sci_destroy_distr_seg(segment));

    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; kind += SCI_EXPLICIT) {
        enum { BLOCK = 5000, BLOCKS = 23 };
        static char whole[BLOCK * BLOCKS];
        MUST(sci_create_cyclic_seg(sci_world(), (void**)&base, BLOCKS, BLOCK, kind, &segment));
        for (int block = rank; block < BLOCKS; block += ranks) memset(base + block * BLOCK, rank + 1, BLOCK);
        barrier();
        sci_memcpy(whole, base, sizeof whole);
        for (size_t i = 0; i < sizeof whole; ++i) CHECK(whole[i] == (char)(i / BLOCK % ranks + 1));
        CHECK(sci_get_home(segment, base + sizeof whole - 1) == (BLOCKS - 1) % ranks);
        MUST(sci_destroy_distr_seg(segment));

        MUST(sci_create_block_seg(sci_world(), (void**)&base, 0, 8, kind, &segment));
        MUST(sci_destroy_distr_seg(segment));
    }
}

static void aligned_parts(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    /* A count, a size, and how many of those elements fill whole pages. */
    const size_t shapes[][3] = {
        {32000, 8, page / 8}, {5000, 24, page / 8}, {7, 3 * page, 1}, {100, 1, page}, {0, 8, 1}, {9, 0, 1}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; ++i) {
        const size_t total = shapes[i][0] * shapes[i][1], unit = shapes[i][2] * shapes[i][1];
        char *base, *start;
        sci_distr_seg_p segment;
        MUST(sci_create_aligned_seg(sci_world(), (void**)&base, shapes[i][0], shapes[i][1], SCI_COHERENT,
                                    &segment));
        size_t before = 0, size;
        for (int member = 0; member < ranks; ++member, before += size) {
            MUST(sci_get_part(segment, member, (void**)&start, &size));
            CHECK(start == base + before && (uintptr_t)start % page == 0);
            CHECK(total == 0 ||
                  (before % unit == 0 && size + unit > total / ranks && size <= total / ranks + unit));
        }
        CHECK(before == total);
        MUST(sci_destroy_distr_seg(segment));
    }
}

static int is_present(const void* page) {
    unsigned char state;
    CHECK(mincore((void*)page, 1, &state) == 0);
    return state & 1;
}

/* Hinted pages come with no access to them, and a hint about any other memory does nothing. */
static void hints(void) {
    enum { SIZE = MIB };
    for (int kind = SCI_COHERENT; kind <= SCI_RELEASE; ++kind) {
        unsigned char* bytes = shared(SIZE, kind);
        if (rank == 0) fill(bytes, SIZE, kind);
        barrier();
        if (rank == ranks - 1) {
            MUST(sci_prefetch(bytes + 1, SIZE_MAX, 0));
            for (size_t at = 0; at < SIZE; at += (size_t)sysconf(_SC_PAGESIZE)) {
                while (!is_present(bytes + at)) usleep(100);
            }
        }
        barrier();
        MUST(sci_prefetch(bytes, SIZE, rank % 2));
        CHECK(is_filled(bytes, SIZE, kind));
    }
    MUST(sci_prefetch(shared(SIZE, SCI_EXPLICIT), SIZE, 1));
    MUST(sci_prefetch(&rank, sizeof rank, 1));
    MUST(sci_prefetch(NULL, SIZE, 0));
    MUST(sci_prefetch(shared(16 * SIZE, SCI_COHERENT), 16 * SIZE, 1)); /* still under way at the end */
}

/* In each step a rank checks the edges of its neighbours' parts in one array, and writes its part of the
 * other. */
static void exchange_edges(size_t part, int odd_barriers) {
    enum { STEPS = 400, EDGE = 1500 };
    const size_t first = rank * part, count = ranks * part;
    size_t* arrays[] = {shared(count * sizeof(size_t), SCI_COHERENT),
                        shared(count * sizeof(size_t), SCI_COHERENT)};
    for (size_t step = 0; step < STEPS; ++step) {
        const size_t* before = arrays[step % 2];
        for (size_t i = first > 0 ? first - EDGE : 0; step > 0 && i < first + part + EDGE && i < count; ++i)
            CHECK(before[i] == i + step);
        for (size_t i = first; i < first + part; ++i) arrays[1 - step % 2][i] = i + step + 1;
        barrier();
        if (odd_barriers && step * step % 23 == 1) barrier();
    }
}

static void regular_steps(void) { exchange_edges(8192, 0); }
static void irregular_steps(void) { exchange_edges(8000, 1); }

/* Every pair of kinds and sizes, between ranges that straddle parts and pages. */
static void copies(void) {
    enum { SIZE = 3 * MIB };
    unsigned char* memory[] = {malloc(SIZE), shared(SIZE, SCI_COHERENT), shared(SIZE, SCI_EXPLICIT)};
    unsigned char* own = malloc(SIZE);
    const size_t sizes[] = {1, 8, 5000, 70000, SIZE / 2 - 77};
    for (int turn = 0; turn < 45; ++turn) {
        const size_t size = sizes[turn / 9];
        unsigned char *from = memory[turn % 3] + 13, *to = memory[turn / 3 % 3] + SIZE - size;
        if (rank == turn % ranks) {
            fill(own, size, turn);
            sci_memcpy(from, own, size);
            turn % 2 ? MUST(sci_memcpy_nb(to, from, size)) : CHECK(sci_memcpy(to, from, size) == to);
            MUST(sci_flush());
        }
        barrier();
        if (turn / 3 % 3 != 0 || rank == turn % ranks)
            CHECK(is_filled(sci_memcpy(own, to, size), size, turn));
        if (turn / 3 % 3 == 1 && rank % 2) CHECK(is_filled(to, size, turn));
        barrier();
    }
    free(own);
    free(memory[0]);
}

static void atomics(void) {
    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; kind += SCI_EXPLICIT) {
        uint64_t* words = shared(ranks * (size_t)PAGE, kind);
        uint32_t* narrow = (uint32_t*)(words + ranks * PAGE / 8) - 2;
        for (int i = 0; i < 100; ++i) sci_atomic_add64(words, 1ULL << 33), sci_atomic_add32(narrow, -1);
        CHECK((sci_atomic_or64(words + 1, 1U << rank) & 1U << rank) == 0);
        int32_t winners = sci_atomic_cas32(narrow + 1, 0, rank + 1) == 0;
        MUST(sci_reduce(sci_world(), &winners, &winners, 1, SCI_INT32, SCI_SUM));
        CHECK(winners == 1 && sci_atomic_load64(words) == 100ULL * ranks << 33);
        CHECK(sci_atomic_load32(narrow) == (uint32_t)(-100 * ranks) &&
              sci_atomic_load64(words + 1) == (1U << ranks) - 1);
        barrier();
        if (rank != 1) continue;
        CHECK(sci_atomic_swap64(words + 2, 12) == 0 && sci_atomic_and64(words + 2, 6) == 12);
        CHECK(sci_atomic_xor64(words + 2, 5) == 4 && sci_atomic_load64(words + 2) == 1);
    }
}

/* The last rank neither calls the library nor sleeps while the first works on its memory. */
static void progress(void) {
    volatile uint64_t* flag = (uint64_t*)shared(ranks * (size_t)PAGE, SCI_EXPLICIT) + (ranks - 1) * PAGE / 8;
    char* page = (char*)shared(ranks * (size_t)PAGE, SCI_COHERENT) + (ranks - 1) * PAGE;
    if (rank == ranks - 1) {
        while (flag[0] != 3) {
        }
        CHECK(*page == 1);
        *page = 2;
    } else if (rank == 0) {
        *page = 1;
        CHECK(sci_atomic_add64(flag + 1, 1) == 0);
        for (uint64_t value = 1; value <= 3; ++value) sci_memcpy((void*)flag, &value, sizeof value);
        while (*(volatile char*)page != 2) { /* the last of those copies must be sent without a flush */
        }
    }
}

static void prefetched_pages_stay_current(void) {
    enum { PAGES = 200 };
    volatile char* base = shared(ranks * (size_t)PAGES * PAGE, SCI_COHERENT);
    for (int value = 1; value < 4; ++value) {
        for (int page = 0; rank == ranks - 1 && page < PAGES; ++page) base[page * PAGE] = (char)value;
        barrier();
        for (int page = 0; page < PAGES / (4 - value); ++page) CHECK(base[page * PAGE] == value);
        barrier();
    }
}

static size_t pages_present(void* start, size_t size) {
    unsigned char* present = malloc(size / PAGE);
    CHECK(mincore(start, size, present) == 0);
    size_t count = 0;
    for (size_t i = 0; i < size / PAGE; ++i) count += present[i] & 1;
    free(present);
    return count;
}

/* For a job whose first and last ranks are on different hosts. */
static void eviction(void) {
    enum { BOUND = 4 * MIB, SIZE = 6 * BOUND };
    size_t sizes[ranks];
    for (int i = 0; i < ranks; ++i) sizes[i] = i == ranks - 1 ? SIZE : 0;
    unsigned char* base;
    sci_distr_seg_p segment;
    MUST(sci_create_distr_seg(sci_world(), (void**)&base, sizes, &segment));
    if (rank == 0) {
        fill(base, SIZE, 1);
        CHECK(pages_present(base, SIZE) <= 3 * BOUND / 2 / PAGE);
        CHECK(is_filled(base, SIZE, 1));
        CHECK(pages_present(base, SIZE) <= 3 * BOUND / 2 / PAGE);
    }
    barrier();
    CHECK(is_filled(base, SIZE, 1));
    MUST(sci_destroy_distr_seg(segment));
}

static void* churn(void* thread) {
    unsigned seed = (unsigned)(long)thread;
    struct {
        unsigned char* start;
        size_t size;
    } blocks[16] = {{0}};
    for (int step = 0; step < 200; ++step) {
        const int i = rand_r(&seed) % 16, home = step % 4 ? rank : rand_r(&seed) - RAND_MAX / 2;
        const size_t size = rand_r(&seed) % (step % 20 ? 900 : 100000);
        CHECK(is_filled(blocks[i].start, blocks[i].size, i));
        if (step % 3 == 0) {
            blocks[i].start = sci_heap_realloc(blocks[i].start, size);
            CHECK(is_filled(blocks[i].start, size < blocks[i].size ? size : blocks[i].size, i));
        } else if (sci_heap_free(blocks[i].start), step % 3 == 1) {
            blocks[i].start = sci_heap_calloc(home, size, 1);
            for (size_t at = 0; at < size; ++at) CHECK(blocks[i].start[at] == 0);
        } else {
            blocks[i].start = sci_heap_aligned_alloc(home, (size_t)16 << i, size);
            CHECK((uintptr_t)blocks[i].start % ((size_t)16 << i) == 0);
        }
        CHECK(blocks[i].start);
        fill(blocks[i].start, blocks[i].size = size, i);
    }
    for (int i = 0; i < 16; ++i) sci_heap_free(blocks[i].start);
    return NULL;
}

static void heap(void) {
    MUST(sci_heap_create(4096));
    in_two_threads(churn);

    /* Far more than the host has, but each block is freed by another rank before the next is made. */
    for (int round = 0; round < 10; ++round) {
        char* block = rank == round % ranks ? sci_heap_malloc(ranks - 1, 300 * (size_t)MIB) : NULL;
        MUST(sci_broadcast(sci_world(), &block, sizeof block, round % ranks));
        CHECK(block && sci_heap_malloc(ranks - 1, 300 * (size_t)MIB) == NULL);
        barrier();
        if (rank == (round + 1) % ranks) sci_heap_free(block);
        barrier();
    }
    CHECK(!sci_heap_malloc(0, SIZE_MAX) && !sci_heap_calloc(0, SIZE_MAX / 2, 4));
    const sci_errors_t errors = sci_set_errors(SCI_ERRORS_RETURN);
    CHECK(!sci_heap_aligned_alloc(0, 48, 8) && strstr(sci_last_error(), "power of two"));
    sci_set_errors(errors);
}

/* Small blocks travel in batches. After a barrier none is held back, or the large block would not fit. */
static void heap_of_small_blocks(void) {
    enum { BLOCKS = 20000 };
    static long* blocks[BLOCKS];
    for (int kind = SCI_COHERENT; kind <= SCI_RELEASE; ++kind) {
        sci_heap_p heap;
        MUST(sci_group_heap_create(sci_world(), 0, kind, &heap));
        void* const filler = rank == 0 ? sci_group_heap_malloc(heap, ranks - 1, 280 * (size_t)MIB) : NULL;
        barrier();
        for (int i = 0; i < BLOCKS; ++i) {
            CHECK((blocks[i] = sci_group_heap_malloc(heap, ranks - 1, 1100 + i % 2 * 300)));
            if (i % 100 == 0) *blocks[i] = (long)rank * BLOCKS + i;
        }
        for (int i = 0; i < BLOCKS; i += 100) CHECK(*blocks[i] == (long)rank * BLOCKS + i);
        barrier();
        for (int i = 0; i < BLOCKS; ++i) sci_heap_free(blocks[i]);
        sci_heap_free(filler);
        barrier();
        if (rank == 0) CHECK(sci_group_heap_malloc(heap, ranks - 1, 450 * (size_t)MIB));
        MUST(sci_group_heap_destroy(heap));
    }
}

static void heap_after_a_fork(void) {
    enum { BLOCKS = 64 };
    MUST(sci_heap_create(0));
    sci_heap_free(sci_heap_malloc(rank, 8));
    const pid_t child = fork();
    if (child == 0) exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    int* blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; ++i) *(blocks[i] = sci_heap_malloc(rank, 8)) = i;
    for (int i = 0; i < BLOCKS; ++i) CHECK(*blocks[i] == i);
}

static void too_large(void) {
    size_t sizes[ranks];
    void* base;
    sci_distr_seg_p segment;
    sci_heap_p unmade;
    for (int i = 0; i < ranks; ++i) sizes[i] = i == ranks - 1 ? 600 * (size_t)MIB : 8;
    CHECK(sci_create_distr_seg(sci_world(), &base, sizes, &segment) == SCI_ERR_NO_MEMORY);
    CHECK(sci_create_block_seg(sci_world(), &base, SIZE_MAX, 8, SCI_COHERENT, &segment) == SCI_ERR_NO_MEMORY);
    CHECK(sci_group_heap_create(sci_world(), 600 * (size_t)MIB, SCI_COHERENT, &unmade) == SCI_ERR_NO_MEMORY);
    sizes[ranks - 1] = 100 * (size_t)MIB;
    for (int round = 0; round < 8; ++round) { /* what is destroyed counts no more */
        MUST(sci_create_distr_seg(sci_world(), &base, sizes, &segment));
        MUST(sci_destroy_distr_seg(segment));
    }
}

static long faults_in_storing(char* bytes, size_t size) {
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    memset(bytes, 1, size);
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_minflt - before.ru_minflt;
}

/* Taking one page back from a reader must not cost a fault at each of the pages around it. */
static void neighbours(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 64 * page;
    char* memory;
    sci_distr_seg_p segment;
    MUST(sci_create_block_seg(sci_world(), (void**)&memory, ranks, size, SCI_COHERENT, &segment));
    if (rank == 0) memset(memory, 1, size);
    barrier();
    CHECK(rank != ranks - 1 || memory[0] == 1);
    barrier();
    CHECK(rank != 0 || faults_in_storing(memory, size) < 32);
    MUST(sci_destroy_distr_seg(segment));
}

/* Rank 0 misses two segments together. Then rank 1, on the same host, misses the one that it has too. */
static void foreign_group(void) {
    volatile long *common = shared(sizeof(long), SCI_RELEASE), *partial = NULL;
    sci_group_p others;
    sci_distr_seg_p segment;
    MUST(sci_group_split(sci_world(), rank == 1, -rank, &others));
    MUST(sci_create_block_seg(others, (void**)&partial, 1, sizeof(long), SCI_RELEASE, &segment));
    for (long step = 0; step < 24; ++step) {
        if (rank == ranks - 1) *common = *partial = step;
        barrier();
        if (rank == (step >= 12)) CHECK(*common == step && (rank == 1 || *partial == step));
        barrier();
    }
    MUST(sci_destroy_distr_seg(segment));
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"layouts", layouts},
                                        {"aligned", aligned_parts},
                                        {"hints", hints},
                                        {"foreign_group", foreign_group},
                                        {"neighbours", neighbours},
                                        {"regular_steps", regular_steps},
                                        {"irregular_steps", irregular_steps},
                                        {"copies", copies},
                                        {"atomics", atomics},
                                        {"progress", progress},
                                        {"prefetch", prefetched_pages_stay_current},
                                        {"eviction", eviction},
                                        {"too_large", too_large},
                                        {"small_blocks", heap_of_small_blocks},
                                        {"heap", heap},
                                        {"fork", heap_after_a_fork}};
    return RUN_CASES(cases);
}
