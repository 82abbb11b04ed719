/* planted PART...: each part but "clean" has one cause of slowness, on the line that its comment names.
 * With RELEASE set, paged memory is of that kind. */
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <yasmin.h>

enum { PAGE = 4096, PAGES = 32, ROUNDS = 60, TABLE_PAGES = 4096, READS = 4000 };

static int rank, ranks, paged = SCI_COHERENT;

static void barrier(void) { sci_barrier(sci_world()); }

static char* shared(size_t bytes_each, int kind) {
    void* start = NULL;
    sci_distr_seg_p segment;
    if (sci_create_block_seg(sci_world(), &start, ranks, bytes_each, kind, &segment)) exit(1); /* made */
    return start;
}

/* Each of `count` pages once, in an order that cannot be fetched ahead. `count` is a power of 2. */
static size_t scrambled(size_t step, size_t count, size_t round) {
    for (int pass = 0; pass < 3; ++pass) {
        step = (step * 0x9e3779b1 + round) % count;
        step ^= step >> (2 + 2 * pass);
    }
    return step * PAGE;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `page` is a name to declare
#define FOR_PAGES(page, memory)                                                                              \
    for (size_t round = 0; round < ROUNDS; ++round, barrier())                                               \
        for (char *page = (memory), *step = (memory);                                                        \
             step < (memory) + PAGES && (page = (memory) + scrambled(step - (memory), PAGES, round + rank)); \
             ++step)
// NOLINTEND(bugprone-macro-parentheses)

static void false_sharing(void) {
    /* In release memory the barriers would outweigh the faults, unless each page must be fetched alone. */
    const size_t apart = paged == SCI_RELEASE ? 512 : 1;
    char* memory = shared(apart * PAGES * PAGE, paged);
    FOR_PAGES(page, memory) {
        ++((volatile int*)(memory + (page - memory) * apart))[rank]; /* false_sharing */
    }
}

static void false_sharing_in_memset(void) {
    char* memory = shared(PAGES * PAGE, paged);
    const size_t size = PAGE / ranks;
    FOR_PAGES(page, memory) { memset(page + rank * size, (int)round, size); /* false_sharing_in_memset */ }
}

static void false_sharing_in_library(void) {
    char* memory = shared(PAGES * PAGE, paged);
    FOR_PAGES(page, memory) {
        sci_memcpy(page + rank * sizeof round, &round, sizeof round); /* false_sharing_in_library */
    }
}

static void true_sharing(void) {
    char* memory = shared(PAGES * PAGE, SCI_COHERENT);
    FOR_PAGES(page, memory) { atomic_fetch_add((atomic_long*)page, 1); /* true_sharing */ }
}

/* The writer and the readers fault at different bytes, and only the page's changes show that they share. */
static void messages(void) {
    char* memory = shared(PAGES * PAGE, SCI_COHERENT);
    FOR_PAGES(page, memory) {
        volatile double* words = (double*)page;
        if (rank == 0) words[0] = words[1] = 0, words[100] = (double)round;
        if (rank != 0 && words[100] < 0) exit(1); /* messages */
    }
}

static void turns(void) {
    atomic_long* table = (atomic_long*)shared(PAGES * PAGE, SCI_COHERENT);
    for (size_t step = 0; step < 20000000; ++step)
        atomic_fetch_add(&table[scrambled(step, PAGES, rank) / sizeof *table], 1); /* turns */
    barrier();
}

static void far_data(void) {
    sci_heap_create(PAGE);
    char* block = sci_heap_malloc(0, (size_t)TABLE_PAGES * PAGE);
    for (size_t step = 0; rank == ranks - 1 && step < TABLE_PAGES; ++step)
        block[scrambled(step, TABLE_PAGES, 5)] = 1; /* far_data */
    barrier();
}

static void contended_lock(void) {
    sci_mutex_t* mutex = (sci_mutex_t*)shared(PAGE, paged);
    for (int round = 0; round < 200 / ranks + 1; ++round) {
        sci_mutex_lock(mutex); /* contended_lock */
        usleep(1000);
        sci_mutex_unlock(mutex);
    }
}

static void imbalance(void) {
    for (int round = 0; round < 4; ++round) {
        usleep(rank == 1 ? 120000 : 10000);
        if (sci_barrier(sci_world())) exit(1); /* imbalance */
    }
}

static void small_reads(void) {
    const long* table = (long*)shared(READS * sizeof(long), SCI_EXPLICIT);
    for (long i = 0, word; i < 2 * READS / ranks; ++i) {
        const long* part = table + (rank + ranks / 2 + i % 2 * (ranks / 8)) % ranks * READS;
        sci_memcpy(&word, &part[i], sizeof word); /* small_reads */
    }
    barrier();
}

static void shmem_reads(void) {
    static long table[READS];
    shmem_init();
    for (int i = 0; i < READS; ++i) {
        if (shmem_long_g(&table[i], (rank + ranks / 2) % ranks)) exit(1); /* shmem_reads */
    }
    for (int i = 0; i < READS; ++i) shmem_long_p(&table[i], 0, (rank + ranks / 2) % ranks);
    shmem_finalize();
}

static void scattered_loads(void) {
    enum { PART_PAGES = 1 << 17, LOADS = 2048 };
    const size_t part = (size_t)PART_PAGES * PAGE;
    char* memory = shared(part, paged);
    for (size_t step = 0; step < LOADS; ++step) memory[rank * part + scrambled(step, PART_PAGES, 5)] = 1;
    barrier();
    const volatile char* other = memory + (rank + ranks / 2) % ranks * part;
    for (size_t step = 0; step < LOADS; ++step) {
        if (other[scrambled(step, PART_PAGES, 5)] != 1) exit(1); /* scattered_loads */
    }
    barrier();
}

/* It shares, locks and syncs, but mostly works. Work is sleep, which a loaded machine leaves even. */
static void clean(void) {
    char* memory = shared(2 * PAGE, paged);
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    for (int round = 1; round <= 4; ++round) {
        sci_mutex_t* own = (sci_mutex_t*)(memory + rank * 2 * PAGE);
        sci_mutex_lock(own);
        memory[rank * 2 * PAGE + PAGE + round] = (char)round;
        sci_mutex_unlock(own);
        until.tv_nsec += 400000000;
        until.tv_sec += until.tv_nsec / 1000000000, until.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        barrier();
        if (memory[(rank + 1) % ranks * 2 * PAGE + PAGE + round] != round) exit(1);
    }
}

static void last_rank_gets(int signal) {
    if (rank == ranks - 1) raise(signal);
    barrier();
}
static void crash(void) { last_rank_gets(SIGSEGV); }
static void killed(void) { last_rank_gets(SIGKILL); }

static void hang(void) {
    if (rank == ranks - 1) puts("hanging"), fflush(stdout), pause();
    if (sci_barrier(sci_world())) exit(1); /* hang */
}

int main(int argc, char** argv) {
#define PART(name) \
    { #name, name }
    static const struct {
        const char* name;
        void (*run)(void);
    } parts[] = {PART(false_sharing),
                 PART(false_sharing_in_memset),
                 PART(false_sharing_in_library),
                 PART(true_sharing),
                 PART(messages),
                 PART(turns),
                 PART(far_data),
                 PART(contended_lock),
                 PART(imbalance),
                 PART(small_reads),
                 PART(shmem_reads),
                 PART(scattered_loads),
                 PART(clean),
                 PART(crash),
                 PART(killed),
                 PART(hang)};
    sci_init(&argc, &argv);
    rank = sci_get_rank(sci_world());
    ranks = sci_get_groupsize(sci_world());
    if (getenv("RELEASE")) paged = SCI_RELEASE;
    while (*++argv) {
        size_t part = 0;
        while (strcmp(parts[part].name, *argv) != 0) {
            if (++part == sizeof parts / sizeof *parts) return 2;
        }
        parts[part].run();
    }
    return sci_finalize();
}
