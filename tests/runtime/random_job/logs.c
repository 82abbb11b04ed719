/* Message passing without locks. Each thread appends to a log of its own, and then publishes the log's length
 * in an atomic word. Whoever sees a length must see the bytes before it. */
#include "job.h"

static struct Logs {
    char* bytes; /* one log after another, so neighbours share pages */
    _Atomic uint64_t* lengths;
    int length_kind;
    size_t capacity;
    uint64_t written[MOST_THREADS];            /* by this rank's threads */
    uint64_t seen[MOST_THREADS][MOST_THREADS]; /* by a thread, of a log */
} all[KINDS];

static void create(void) {
    for (int kind = 0; kind < KINDS; ++kind) {
        struct Logs* set = memset(&all[kind], 0, sizeof *set);
        set->capacity = ONE_OF(&common, 100, 3000, 50000);
        set->length_kind = any_kind(&common);
        set->bytes = new_segment(threads * set->capacity, kind);
        set->lengths = new_segment(threads * sizeof *set->lengths, set->length_kind);
    }
}

static uint64_t key_of(int kind, size_t writer) { return hash(kind, writer); }

static void append(struct Thread* thread, int kind) {
    struct Logs* set = &all[kind];
    Random* random = &thread->random;
    const size_t own = thread->number, before = set->written[own],
                 size = 1 + below(random, set->capacity / 4);
    if (before + size > set->capacity) return;
    store_pattern(random, kind, set->bytes + own * set->capacity + before, size, key_of(kind, own), before);
    if (kind == SCI_EXPLICIT || kind != set->length_kind) MUST(sci_flush());
    if (set->length_kind == SCI_COHERENT && one_in(random, 2)) {
        atomic_store_explicit(&set->lengths[own], before + size, memory_order_release);
    } else {
        EXPECT(sci_atomic_add64(&set->lengths[own], size), before);
    }
    set->written[own] += size;
}

static uint64_t read_log(Random* random, int kind, size_t writer, uint64_t from) {
    const struct Logs* set = &all[kind];
    const uint64_t length = set->length_kind == SCI_COHERENT && one_in(random, 2)
                                ? atomic_load_explicit(&set->lengths[writer], memory_order_acquire)
                                : sci_atomic_load64(&set->lengths[writer]);
    CHECK(from <= length && length <= set->capacity);
    if (length > from) {
        EXPECT_PATTERN(random, kind, set->bytes + writer * set->capacity + from, length - from,
                       key_of(kind, writer), from);
    }
    return length;
}

static void step(struct Thread* thread) {
    const int kind = any_kind(&thread->random);
    append(thread, kind);
    for (int i = 0; i < 2; ++i) {
        const size_t writer = below(&thread->random, threads);
        uint64_t* seen = &all[kind].seen[thread->number][writer];
        *seen = read_log(&thread->random, kind, writer, *seen);
    }
}

static void check(void) {
    Random random = {hash(rank, 0)};
    for (int kind = 0; kind < KINDS; ++kind) {
        sum_over_ranks(all[kind].written, threads);
        for (int writer = rank; writer < threads; writer += ranks)
            EXPECT(read_log(&random, kind, writer, 0), all[kind].written[writer]);
    }
}

const struct Workload logs = {"logs", create, .step = step, .check = check};
