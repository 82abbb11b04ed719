/* Times plain loads and stores on shared memory, in microseconds, with two ranks.
 *
 *     pages KIND [PART...]      KIND is the number of a kind of segment */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yasmin.h>

#include "measure.h"

enum { PAGE = 4096, PAGES = 8192, SIZE = PAGE * PAGES, SIDE = 2048, TURNS = 200 };

static int rank, kind;
static sci_distr_seg_p segment;
static char* memory;

static void barrier(void) { sci_barrier(sci_world()); }

static void check(int holds, const char* what) {
    if (holds) return;
    fprintf(stderr, "pages: wrong result in %s\n", what);
    exit(1);
}

static void report_once(const char* name, double value) {
    if (rank == 0) report(name, value);
}

/* A segment that lies wholly at rank 1, which fills it with `fill`. */
static void create_remote(size_t size, int fill) {
    const size_t sizes[] = {0, size};
    check(sci_create_distr_seg_as(sci_world(), (void**)&memory, sizes, kind, &segment) == 0, "creation");
    if (rank == 1) memset(memory, fill, size);
    barrier();
}

static long sum_of_pages(void) {
    long sum = 0;
    for (size_t at = 0; at < SIZE; at += 64) sum += memory[at];
    return sum / (PAGE / 64);
}

static void share(char* bytes) { sci_broadcast(sci_world(), bytes, 128, 0); }
static void floors(void) { report_network_floors(rank, share); }

static void sequential(void) {
    create_remote(SIZE, 1);
    double start = now();
    if (rank == 0) check(sum_of_pages() == PAGES, "reading");
    report_once("read_in_order", (now() - start) / PAGES);
    barrier();

    start = now();
    if (rank == 0) memset(memory, 2, SIZE);
    barrier();
    if (rank == 1) check(sum_of_pages() == 2L * PAGES, "reading back");
    barrier();
    report_once("overwrite_and_read_back", (now() - start) / PAGES);
    sci_destroy_distr_seg(segment);
}

static void add_to_each_page(void) {
    for (size_t at = 0; at < SIZE; at += PAGE) __atomic_fetch_add(memory + at, 1, __ATOMIC_RELAXED);
}

static void add_in_turns(void) {
    for (int turn = 0; turn < 2; ++turn) {
        if (rank == turn) add_to_each_page();
        barrier();
    }
}

static void moves(void) {
    const size_t sizes[] = {0, SIZE};
    check(sci_create_distr_seg_as(sci_world(), (void**)&memory, sizes, kind, &segment) == 0, "creation");
    const double start = now();
    if (rank == 1) add_to_each_page();
    barrier();
    report_once("first_touch", (now() - start) / PAGES);
    report_once("write_in_turns", median_time(5, add_in_turns) / (2 * PAGES));
    check(memory[SIZE - PAGE] == 11, "adding in turns");
    sci_destroy_distr_seg(segment);
}

/* Reads `count` pages in random order, from those whose number is a multiple of `apart`. */
static void read_at_random(const char* name, int count, int apart) {
    static int order[PAGES];
    srand(1);
    for (int i = 0; i < PAGES / apart; ++i) {
        const int other = rand() % (i + 1);
        order[i] = order[other];
        order[other] = i * apart;
    }
    create_remote(SIZE, 1);
    const double start = now();
    for (int i = 0; rank == 0 && i < count; ++i) check(memory[(size_t)order[i] * PAGE] == 1, "reading");
    report_once(name, (now() - start) / count);
    sci_destroy_distr_seg(segment);
}

static void random_pages(void) {
    read_at_random("read_random", PAGES / 11, 11); /* too thinly spread to be prefetched */
    read_at_random("read_all_at_random", PAGES, 1);
}

static void copies(void) {
    static char own[SIZE];
    memset(own, 3, SIZE);
    for (int way = 0; way < 4; ++way) {
        void* (*const copy)(void*, const void*, size_t) = way % 2 ? sci_memcpy : memcpy;
        const char* const names[] = {"memcpy_from", "sci_memcpy_from", "memcpy_to", "sci_memcpy_to"};
        create_remote(SIZE, way);
        const double start = now();
        if (rank == 0) way < 2 ? copy(own, memory, SIZE) : copy(memory, own, SIZE);
        barrier();
        report_once(names[way], (now() - start) / (SIZE >> 20));
        check(rank == 1 || own[SIZE - 1] == memory[SIZE - 1], names[way]);
        sci_destroy_distr_seg(segment);
    }
}

static void many_barriers(void) {
    for (int i = 0; i < TURNS; ++i) barrier();
}

/* With a page that both hosts hold, and that nobody writes to any more. */
static void barriers(void) {
    create_remote(PAGE, 1);
    check(memory[0] == 1, "reading");
    report_once("barrier", median_time(21, many_barriers) / TURNS);
    sci_destroy_distr_seg(segment);
}

struct Guarded {
    sci_mutex_t mutex;
    long counter;
};

static void increment_at_once(void) {
    struct Guarded* shared = (struct Guarded*)memory;
    for (int i = 0; i < TURNS; ++i) {
        sci_mutex_lock(&shared->mutex);
        ++shared->counter;
        sci_mutex_unlock(&shared->mutex);
    }
    barrier();
}

static void increment_in_turn(void) {
    struct Guarded* shared = (struct Guarded*)memory;
    for (int done = 0; done < TURNS;) {
        sci_mutex_lock(&shared->mutex);
        if (shared->counter % 2 == rank) ++shared->counter, ++done;
        sci_mutex_unlock(&shared->mutex);
    }
    barrier();
}

static void locks(void) {
    create_remote(PAGE, 0);
    report_once("lock_at_once", median_time(9, increment_at_once) / (2 * TURNS));
    report_once("lock_in_turn", median_time(9, increment_in_turn) / (2 * TURNS));
    check(((struct Guarded*)memory)->counter == 18L * 2 * TURNS, "counting");
    sci_destroy_distr_seg(segment);
}

enum { CONTESTED_PAGES = 256 };

static void write_alternate_words(void) {
    volatile long* words = (long*)memory;
    for (size_t i = rank; i < CONTESTED_PAGES * PAGE / sizeof(long); i += 2) words[i] = words[i] + 1;
    barrier();
}

static void false_sharing(void) {
    create_remote(CONTESTED_PAGES * PAGE, 0);
    report_once("alternate_words", median_time(9, write_alternate_words) / CONTESTED_PAGES);
    for (size_t i = 0; i < CONTESTED_PAGES * PAGE / sizeof(long); ++i)
        check(((long*)memory)[i] == 9, "words");
    sci_destroy_distr_seg(segment);
}

static double (*grids[2])[SIDE];

static void stencil_step(void) {
    static int step;
    double(*restrict from)[SIDE] = grids[step % 2], (*restrict to)[SIDE] = grids[1 - step % 2];
    ++step;
    for (int y = rank == 0 ? 1 : SIDE / 2; y < (rank == 0 ? SIDE / 2 : SIDE - 1); ++y) {
        for (int x = 1; x < SIDE - 1; ++x)
            to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
    }
    barrier();
}

static void stencil_steps(void) {
    for (int i = 0; i < 10; ++i) stencil_step();
}

static void stencil(void) {
    sci_distr_seg_p halves[2];
    for (int i = 0; i < 2; ++i) {
        check(sci_create_block_seg(sci_world(), (void**)&grids[i], SIDE, sizeof *grids[i], kind,
                                   &halves[i]) == 0,
              "creation");
        for (int at = 0; at < SIDE * SIDE / 2; ++at) grids[i][rank * SIDE / 2 + at / SIDE][at % SIDE] = 1;
    }
    barrier();
    report_once("stencil_step", median_time(7, stencil_steps) / 10);
    check(grids[0][SIDE / 2][SIDE / 2] == 1, "the stencil");
    for (int i = 0; i < 2; ++i) sci_destroy_distr_seg(halves[i]);
}

enum { ARRAYS = 4 };
static double* own_parts[ARRAYS];
static size_t own_bytes;

static void update_own_parts(void) {
    for (int step = 0; step < TURNS; ++step) {
        for (int array = 0; array < ARRAYS; ++array) {
            for (size_t i = 0; i < own_bytes / sizeof(double); ++i) own_parts[array][i] += 1;
        }
        double sum;
        sci_reduce(sci_world(), own_parts[0], &sum, 1, SCI_DOUBLE, SCI_SUM);
    }
}

static void time_own_parts(const char* name, size_t count,
                           int (*create)(sci_group_p, void**, size_t, size_t, int, sci_distr_seg_p*)) {
    sci_distr_seg_p arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; ++i) {
        check(create(sci_world(), (void**)&memory, count, sizeof(double), kind, &arrays[i]) == 0, "creation");
        sci_get_own_part(arrays[i], (void**)&own_parts[i], &own_bytes);
    }
    report_once(name, median_time(9, update_own_parts) / TURNS);
    check(own_parts[ARRAYS - 1][0] == 9 * TURNS, "the ranks' own parts");
    for (int i = 0; i < ARRAYS; ++i) sci_destroy_distr_seg(arrays[i]);
}

static void edges(void) {
    time_own_parts("whole_pages", 32768, sci_create_block_seg);
    time_own_parts("even_parts", 32000, sci_create_block_seg);
    time_own_parts("aligned_parts", 32000, sci_create_aligned_seg);
}

enum { BLOCKS = 16, PAIRS = 20000 };

static void allocate_with(void* (*allocate)(size_t), void (*deallocate)(void*)) {
    void* volatile blocks[BLOCKS];
    for (int done = 0; done < PAIRS; done += BLOCKS) {
        for (int i = 0; i < BLOCKS; ++i) blocks[i] = allocate(16 + (done + 40 * i) % 512);
        for (int i = 0; i < BLOCKS; ++i) deallocate(blocks[i]);
    }
}

static void* own_heap_malloc(size_t size) { return sci_heap_malloc(rank, size); }
static void with_malloc(void) { allocate_with(malloc, free); }
static void with_heap(void) { allocate_with(own_heap_malloc, sci_heap_free); }

static void heap(void) {
    sci_heap_create(1 << 20);
    report_once("malloc", median_time(9, with_malloc) / PAIRS);
    report_once("sci_heap_malloc", median_time(9, with_heap) / PAIRS);
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } parts[] = {{"floors", floors},
                 {"barrier", barriers},
                 {"sequential", sequential},
                 {"moves", moves},
                 {"random", random_pages},
                 {"locks", locks},
                 {"copies", copies},
                 {"stencil", stencil},
                 {"false_sharing", false_sharing},
                 {"edges", edges},
                 {"heap", heap}};
    sci_init(&argc, &argv);
    rank = sci_get_rank(sci_world());
    check(sci_get_groupsize(sci_world()) == 2 && argc > 1, "the arguments");
    kind = atoi(argv[1]);
    for (size_t part = 0; part < sizeof parts / sizeof *parts; ++part) {
        int chosen = argc == 2;
        for (int i = 2; i < argc; ++i) chosen |= strcmp(argv[i], parts[part].name) == 0;
        if (chosen) parts[part].run();
        barrier();
    }
    return sci_finalize();
}
