/* The memory model of coherent segments, with two threads in each of four ranks or more. */
#include <stdatomic.h>
#include <stdint.h>

#include "subject.h"

enum { TRIALS = 120 };

/* Each trial has fresh variables, each on a page of its own. */
static struct Trial {
    _Alignas(PAGE) atomic_int x;
    _Alignas(PAGE) atomic_int y;
} * trials;
static int32_t seen[TRIALS][4];
static void (*role)(int number, struct Trial* trial, int32_t* results);
static pthread_barrier_t siblings;

static void line_up(long thread) {
    pthread_barrier_wait(&siblings);
    if (thread % 2 == 0) barrier();
    pthread_barrier_wait(&siblings);
}

/* The roles go to other threads in each trial. Beforehand some threads read the variables, so that stale
 * copies exist. */
static void* play(void* argument) {
    const long thread = (long)argument, threads = 2L * ranks;
    for (int i = 0; i < TRIALS; ++i) {
        if ((i + thread) % 3 != 0) CHECK(trials[i].x == 0 && trials[i].y == 0);
        line_up(thread);
        for (int number = 0; number < 4; ++number) {
            if ((i + number * (1 + i / threads % (threads / 4))) % threads == thread)
                role(number, &trials[i], seen[i]);
        }
    }
    return NULL;
}

static void run_trials(void (*roles)(int, struct Trial*, int32_t*), int (*forbidden)(const int32_t*)) {
    sci_distr_seg_p segment;
    MUST(sci_create_cyclic_seg(sci_world(), (void**)&trials, 2 * (size_t)TRIALS, PAGE, SCI_COHERENT,
                               &segment));
    memset(seen, 0, sizeof seen);
    role = roles;
    pthread_barrier_init(&siblings, NULL, 2);
    in_two_threads(play);
    MUST(sci_reduce(sci_world(), seen, seen, 4 * (size_t)TRIALS, SCI_INT32, SCI_SUM));
    for (int i = 0; i < TRIALS; ++i) CHECK(!forbidden(seen[i]) && trials[i].x == 1 && trials[i].y == 1);
    MUST(sci_destroy_distr_seg(segment));
}

static void store_buffering_role(int number, struct Trial* trial, int32_t* results) {
    if (number % 2) return;
    *(number == 0 ? &trial->x : &trial->y) = 1;
    results[number / 2] = *(number == 0 ? &trial->y : &trial->x);
}
static int neither_saw_the_other(const int32_t* results) { return !results[0] && !results[1]; }
static void store_buffering(void) { run_trials(store_buffering_role, neither_saw_the_other); }

static void message_passing_role(int number, struct Trial* trial, int32_t* results) {
    if (number == 0) {
        atomic_store_explicit(&trial->x, 1, memory_order_relaxed);
        atomic_store_explicit(&trial->y, 1, memory_order_release);
    } else if (number > 1) {
        while (!atomic_load_explicit(&trial->y, memory_order_acquire)) sched_yield();
        results[number] = atomic_load_explicit(&trial->x, memory_order_relaxed);
    }
}
static int the_data_came_late(const int32_t* results) { return !results[2] || !results[3]; }
static void message_passing(void) { run_trials(message_passing_role, the_data_came_late); }

static void independent_reads_role(int number, struct Trial* trial, int32_t* results) {
    if (number == 0) trial->x = 1;
    if (number == 2) trial->y = 1;
    if (number % 2 == 0) return;
    while (!*(number == 1 ? &trial->x : &trial->y)) sched_yield();
    results[number] = *(number == 1 ? &trial->y : &trial->x);
}
static int they_saw_different_orders(const int32_t* results) { return !results[1] && !results[3]; }
static void independent_reads(void) { run_trials(independent_reads_role, they_saw_different_orders); }

/* A random program: each step takes a region's lock, and changes some of its bytes in a way that depends on
 * what it reads. The regions share pages. Replayed by one thread in the order that the locks saw,
 * it must give the same memory. */
enum { REGIONS = 7, REGION = 5003, STEPS = 60, MOST_THREADS = 64 };

static struct World {
    struct {
        sci_mutex_t mutex;
        atomic_int steps;
        unsigned order[STEPS * MOST_THREADS];
    } logs[REGIONS];
    unsigned char bytes[REGIONS][REGION];
} * world;

static void step_on(unsigned char* region, unsigned seed) {
    const int from = rand_r(&seed) % (REGION - 8), to = rand_r(&seed) % REGION,
              length = rand_r(&seed) % (REGION - to);
    uint64_t word;
    memcpy(&word, region + from, sizeof word);
    for (int i = 0; i < length; ++i) region[to + i] += (unsigned char)((word + seed) >> i % 57);
}

static void* take_steps(void* thread) {
    unsigned seed = (unsigned)(long)thread + 1;
    for (int i = 0; i < STEPS; ++i) {
        const unsigned step = rand_r(&seed), region = step % REGIONS;
        MUST(sci_mutex_lock(&world->logs[region].mutex));
        world->logs[region].order[world->logs[region].steps++] = step;
        step_on(world->bytes[region], step);
        MUST(sci_mutex_unlock(&world->logs[region].mutex));
    }
    return NULL;
}

static void random_program(void) {
    CHECK(2 * ranks <= MOST_THREADS);
    world = shared(sizeof *world, SCI_COHERENT);
    in_two_threads(take_steps);
    int steps = 0;
    for (int region = 0; region < REGIONS; ++region) {
        unsigned char model[REGION] = {0};
        for (int i = 0; i < world->logs[region].steps; ++i, ++steps)
            step_on(model, world->logs[region].order[i]);
        CHECK(memcmp(model, world->bytes[region], REGION) == 0);
    }
    CHECK(steps == 2 * ranks * STEPS);
}

/* Every thread hammers the same two pages with single stores that span both. */
static unsigned char* seam;

static void* store_across_the_seam(void* thread) {
    typedef uint64_t __attribute__((aligned(1))) Unaligned;
    for (int i = 0; i < 300; ++i) {
        *(volatile Unaligned*)(seam - 4) = i;
        ++*(volatile int*)(seam + 8 + 4 * (long)thread);
        ++*(volatile int*)(seam - 12 - 4 * (long)thread);
        sched_yield();
    }
    return NULL;
}

static void accesses_that_span_pages(void) {
    seam = (unsigned char*)shared(2 * (size_t)PAGE, SCI_COHERENT) + PAGE;
    in_two_threads(store_across_the_seam);
    for (int thread = 0; thread < 2 * ranks; ++thread) {
        CHECK(*(int*)(seam + 8 + 4 * thread) == 300 && *(int*)(seam - 12 - 4 * thread) == 300);
    }
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"store_buffering", store_buffering},
                                        {"message_passing", message_passing},
                                        {"independent_reads", independent_reads},
                                        {"random", random_program},
                                        {"seam", accesses_that_span_pages}};
    return RUN_CASES(cases);
}
