/* Race-free programs on SCI_RELEASE memory, each of which knows what it must read.
 *
 *     race_free SEED PART...      prints "PART ok" for each */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yasmin.h>

enum { PAGE = 4096, THREADS = 2 };

static int rank, ranks;
static uint64_t seed;
static sci_distr_seg_p segments[4];
static int segment_count;

#define CHECK(condition) check(condition, #condition, __LINE__)
static void check(int holds, const char* what, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d, line %d: not %s\n", rank, line, what);
    sci_abort(1);
}

static void barrier(void) { CHECK(sci_barrier(sci_world()) == 0); }

/* The same number in every rank. */
static uint64_t drawn(uint64_t one, uint64_t other) {
    uint64_t bits = (seed + one * 0x9e3779b97f4a7c15U) ^ (other + 1) * 0xd6e8feb86659fd93U;
    for (int i = 0; i < 2; ++i) bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return bits >> 16;
}

static void* shared(int kind, size_t size) {
    void* base = NULL;
    CHECK(sci_create_block_seg(sci_world(), &base, size, 1, kind, &segments[segment_count++]) == 0);
    return base;
}

/* In each phase, every stretch of bytes is either written by one rank or read by all. Stretches are from one
 * byte to several pages long, and a plan often lasts for some phases, so that homes move. */
static void phases(void) {
    enum { SIZE = 24 * PAGE + 123, PHASES = 60 };
    static unsigned char model[SIZE];
    unsigned char* memory = shared(SCI_RELEASE, SIZE);
    for (uint64_t phase = 0; phase < PHASES; ++phase) {
        const uint64_t plan = phase / 6,
                       stretch = (uint64_t[]){1, 3, 8, 700, PAGE, 3 * PAGE}[drawn(plan, 0) % 6];
        for (size_t at = 0; at < SIZE; ++at) {
            const int reading = drawn(phase, at / stretch) % 4 == 0,
                      writer = (int)(drawn(plan, at / stretch) % ranks);
            if (reading || writer == rank) CHECK(memory[at] == model[at]);
            if (reading) continue;
            model[at] = (model[at] + phase + at) % 3;
            if (writer == rank) memory[at] = model[at];
        }
        int anything = 0; /* every collective orders accesses */
        phase % 2 ? barrier() : CHECK(sci_broadcast(sci_world(), &anything, sizeof anything, 0) == 0);
    }
    CHECK(memcmp(memory, model, SIZE) == 0);
}

/* Each lock guards bytes that are strewn over the same pages as the others'. */
enum { LOCKS = 7, GUARDED = 3 * PAGE, STEPS = 150 };
static struct {
    sci_rwlock_t locks[LOCKS];
    unsigned char bytes[GUARDED];
} * guarded;

static void* add_under_locks(void* number) {
    for (int step = 0; step < STEPS; ++step) {
        const uint64_t choice = drawn((uintptr_t)number, step), lock = choice % LOCKS,
                       adds = choice / LOCKS % 3;
        CHECK((adds ? sci_rwlock_wrlock : sci_rwlock_rdlock)(&guarded->locks[lock]) == 0);
        const unsigned char before = guarded->bytes[lock];
        for (size_t at = lock; at < GUARDED; at += LOCKS) {
            CHECK(guarded->bytes[at] == before);
            if (adds) guarded->bytes[at] += adds;
        }
        CHECK(sci_rwlock_unlock(&guarded->locks[lock]) == 0);
    }
    return NULL;
}

static void locks(void) {
    guarded = shared(SCI_RELEASE, sizeof *guarded);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; ++i)
        pthread_create(&threads[i], NULL, add_under_locks, (void*)((uintptr_t)rank * THREADS + i));
    for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
    barrier();
    unsigned char sums[LOCKS] = {0};
    for (int thread = 0; thread < ranks * THREADS; ++thread) {
        for (int step = 0; step < STEPS; ++step)
            sums[drawn(thread, step) % LOCKS] += drawn(thread, step) / LOCKS % 3;
    }
    for (size_t at = 0; at < GUARDED; ++at) CHECK(guarded->bytes[at] == sums[at % LOCKS]);
}

/* A baton goes round, and each rank must see what all before it wrote, of which it hears only at second hand.
 * It holds copies of those pages from the lap before. */
static void relay_race(void (*hand_on)(int to, long lap), void (*await)(long lap)) {
    enum { LAPS = 25, APART = 1500 };
    long* marks = shared(SCI_RELEASE, sizeof(long) * APART * ranks);
    for (long lap = 1; lap <= LAPS; ++lap) {
        if (rank > 0 || lap > 1) await(lap);
        for (long other = 0; other < ranks; ++other) CHECK(marks[APART * other] == lap - (other >= rank));
        marks[(long)APART * rank] = lap;
        hand_on((rank + 1) % ranks, lap + (rank == ranks - 1));
    }
}

static struct Post {
    sci_mutex_t mutex;
    sci_cond_t changed;
    _Atomic long lap;
} * posts;

static void signal_under_lock(int to, long lap) {
    sci_mutex_lock(&posts[to].mutex);
    posts[to].lap = lap;
    sci_cond_signal(&posts[to].changed);
    sci_mutex_unlock(&posts[to].mutex);
}

static void wait_under_lock(long lap) {
    sci_mutex_lock(&posts[rank].mutex);
    while (posts[rank].lap < lap) CHECK(sci_cond_wait(&posts[rank].changed, &posts[rank].mutex) == 0);
    sci_mutex_unlock(&posts[rank].mutex);
}

static void swap_in(int to, long lap) { sci_atomic_swap64(&posts[to].lap, lap); }
static void poll_atomically(long lap) {
    while ((long)sci_atomic_load64(&posts[rank].lap) < lap) sched_yield();
}

static void flush_and_store(int to, long lap) {
    sci_flush();
    posts[to].lap = lap;
    sci_flush();
}
static void spin(long lap) {
    while (posts[rank].lap < lap) sched_yield();
}

static void race_with(int kind, void (*hand_on)(int, long), void (*await)(long)) {
    posts = shared(kind, ranks * sizeof *posts);
    relay_race(hand_on, await);
}

static void chain(void) { race_with(SCI_RELEASE, signal_under_lock, wait_under_lock); }
static void chain_of_coherent_locks(void) { race_with(SCI_COHERENT, signal_under_lock, wait_under_lock); }
static void chain_of_atomics(void) { race_with(SCI_RELEASE, swap_in, poll_atomically); }
static void chain_of_flushes(void) { race_with(SCI_COHERENT, flush_and_store, spin); }

/* The signal alone carries the write: the sleeper's host has had the mutex since before it. */
static void bare_signal(void) {
    posts = shared(SCI_COHERENT, sizeof *posts);
    long* value = shared(SCI_RELEASE, sizeof *value);
    CHECK(*value == 0);
    barrier();
    if (rank == ranks - 1) {
        sci_mutex_lock(&posts->mutex);
        posts->lap = 1;
        CHECK(sci_cond_wait(&posts->changed, &posts->mutex) == 0 && *value == 42);
        sci_mutex_unlock(&posts->mutex);
        posts->lap = 2;
    } else if (rank == 0) {
        while (posts->lap == 0) sched_yield();
        *value = 42;
        for (; posts->lap == 1; sched_yield()) sci_cond_signal(&posts->changed);
    }
}

/* Atomics, plain words and copies share a page whose home has moved away. */
static void mixed_page(void) {
    enum { ADDS = 100 };
    uint64_t* words = shared(SCI_RELEASE, (size_t)ranks * PAGE);
    if (rank == ranks - 1) words[0] = 5;
    barrier();
    for (uint64_t i = 1; i <= ADDS; ++i) {
        CHECK(sci_atomic_add64(&words[0], 1) >= 4 + i);
        sci_memcpy(&words[2 + rank], &i, sizeof i);
        sci_atomic_xor32(&words[1], 1U << rank % 32);
    }
    barrier();
    CHECK(words[0] == 5 + (uint64_t)ADDS * ranks && words[1] == 0);
    for (int other = 0; other < ranks; ++other) CHECK(words[2 + other] == ADDS);
}

/* Only the heap orders one owner of a block before the next. */
static void heap(void) {
    enum { BLOCK = 600 };
    sci_heap_p own = NULL;
    sci_mutex_t* mutex = shared(SCI_RELEASE, sizeof *mutex);
    CHECK(sci_group_heap_create(sci_world(), 1 << 20, SCI_RELEASE, &own) == 0);
    for (int step = 0; step < 100; ++step) {
        unsigned char *block = sci_group_heap_calloc(own, step % 2, BLOCK, 1), expected[BLOCK] = {0};
        CHECK(memcmp(block, expected, BLOCK) == 0);
        memset(block, 1 + rank, BLOCK);
        sci_mutex_lock(mutex);
        sci_mutex_unlock(mutex);
        CHECK(memcmp(block, memset(expected, 1 + rank, BLOCK), BLOCK) == 0);
        memset(block, 0xff, BLOCK);
        sci_heap_free(block);
    }
    CHECK(sci_group_heap_destroy(own) == 0);
}

/* The first and the last rank share a segment, and are ordered only through ranks that do not. */
static void outsiders(void) {
    sci_group_p ends = NULL;
    sci_distr_seg_p segment = NULL;
    long* value = NULL;
    posts = shared(SCI_COHERENT, ranks * sizeof *posts);
    CHECK(sci_group_create(sci_world(), 2, (int[]){0, ranks - 1}, &ends) == 0);
    if (ends) CHECK(sci_create_block_seg(ends, (void**)&value, 1, sizeof *value, SCI_RELEASE, &segment) == 0);
    for (long lap = 1; lap <= 10; ++lap) {
        if (rank == 0) *value = lap;
        if (rank > 0) wait_under_lock(lap);
        rank < ranks - 1 ? signal_under_lock(rank + 1, lap) : CHECK(*value == lap);
        barrier();
    }
    if (ends) CHECK(sci_destroy_distr_seg(segment) == 0 && sci_group_free(ends) == 0);
}

/* Run with a cache of 1 MiB: one rank writes eight times that, and another reads it. */
static void large(void) {
    enum { SIZE = 8 << 20 };
    static unsigned char own[SIZE];
    unsigned char* memory = shared(SCI_RELEASE, SIZE);
    for (int round = 0; round < 3; ++round) {
        for (size_t at = 0; at < SIZE; at += 61) own[at] = at + round;
        if (rank == round % 2) sci_memcpy(memory, own, SIZE);
        barrier();
        if (rank == ranks - 1) CHECK(memcmp(memory, own, SIZE) == 0);
        barrier();
    }
}

#define PART(name) \
    { #name, name }

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } parts[] = {PART(phases),
                 PART(locks),
                 PART(chain),
                 PART(chain_of_coherent_locks),
                 PART(chain_of_atomics),
                 PART(chain_of_flushes),
                 PART(bare_signal),
                 PART(mixed_page),
                 PART(heap),
                 PART(outsiders),
                 PART(large)};
    sci_init(&argc, &argv);
    rank = sci_get_rank(sci_world());
    ranks = sci_get_groupsize(sci_world());
    seed = strtoull(argv[1], NULL, 10);
    for (int i = 2; i < argc; ++i) {
        for (size_t part = 0; part < sizeof parts / sizeof *parts; ++part) {
            if (strcmp(argv[i], parts[part].name) != 0) continue;
            parts[part].run();
            while (segment_count > 0) CHECK(sci_destroy_distr_seg(segments[--segment_count]) == 0);
            if (rank == 0) printf("%s ok\n", argv[i]);
        }
    }
    return 0;
}
