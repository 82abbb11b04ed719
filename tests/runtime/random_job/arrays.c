/* Arrays of each kind, ordered by barriers alone. In each round the threads rewrite one half, in runs that
 * may be as short as a few bytes, and read the other. */
#include "job.h"

/* Each round's contents are the last round's, moved by SHIFT, so they can also be copied from any array. */
enum { KEY = 1, SHIFT = 13 };

static struct Array {
    char* base;
    size_t run, half;
} all[KINDS];

static char* half_of(int kind, int round) { return all[kind].base + round % 2 * all[kind].half; }

static void create(void) {
    for (int kind = 0; kind < KINDS; ++kind) {
        struct Array* array = &all[kind];
        array->run = ONE_OF(&common, 3, 200, PAGE, 5000, 40000);
        array->half = array->run * (1 + below(&common, 24));
        array->base = new_segment(2 * array->half, kind);
        Random random = {hash(KEY, kind)};
        if ((int)below(&common, ranks) == rank)
            store_pattern(&random, kind, array->base, array->half, KEY, 0);
    }
}

static void expect_contents(Random* random, int kind, int round, size_t first, size_t size) {
    EXPECT_PATTERN(random, kind, half_of(kind, round) + first, size, KEY, first + round * SHIFT);
}

static void write_run(Random* random, int kind, size_t first) {
    const size_t size = all[kind].run;
    char* to = half_of(kind, round_number) + first;
    const int source = any_kind(random);
    if (one_in(random, 2) && first + SHIFT + size <= all[source].half) {
        sci_memcpy(to, half_of(source, round_number - 1) + first + SHIFT, size);
    } else {
        store_pattern(random, kind, to, size, KEY, first + round_number * SHIFT);
    }
    if (!one_in(random, 4)) return;
    if (kind == SCI_EXPLICIT) MUST(sci_flush());
    expect_contents(random, kind, round_number, first, size);
}

static void write_own_runs(struct Thread* thread) {
    for (int kind = 0; kind < KINDS; ++kind) {
        for (size_t first = 0; first < all[kind].half; first += all[kind].run) {
            if ((int)(hash(first, round_number * KINDS + kind) % threads) == thread->number)
                write_run(&thread->random, kind, first);
        }
    }
}

static void read_some(struct Thread* thread) {
    Random* random = &thread->random;
    const int kind = any_kind(random);
    const size_t first = below(random, all[kind].half), left = all[kind].half - first;
    const size_t size = 1 + below(random, ONE_OF(random, 8, 300, 3 * PAGE, 200000));
    expect_contents(random, kind, round_number - 1, first, size < left ? size : left);
}

static void read_all(void) {
    Random random = {hash(KEY, rank)};
    for (int kind = 0; kind < KINDS; ++kind)
        expect_contents(&random, kind, round_number - 1, 0, all[kind].half);
}

const struct Workload arrays = {"arrays", create, .step = read_some, .once = write_own_runs,
                                .check = read_all};
