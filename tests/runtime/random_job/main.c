/* random_job FIRST_SEED [LAST_SEED] [no-WORKLOAD...]: a random program that checks every value it reads.
 *
 * A seed fixes the threads, the segments and what each thread does, though not how the threads interleave.
 * The first seed also chooses YASMIN_CACHE and each rank's YASMIN_PAGE_ACCESS, unless they are set. To narrow
 * a failure down, leave workloads out: "no-timer no-heap". */
#include <inttypes.h>

#include "job.h"

enum { WORKLOADS = 8, ROUNDS = 3, STEPS_OF_A_ROUND = 300, MOST_THREADS_OF_A_RANK = 3 };

static const struct Workload* const all[WORKLOADS] = {&arrays, &atomics, &conditions, &heap,
                                                      &locks,  &logs,    &segments,   &timer};
static bool left_out[WORKLOADS];

static const struct Workload* chosen[WORKLOADS];
static size_t chosen_count;

static void* run_thread(void* argument) {
    struct Thread* thread = argument;
    const size_t steps = STEPS_OF_A_ROUND / threads;
    for (size_t i = 0; i < chosen_count; ++i)
        if (chosen[i]->start) chosen[i]->start(thread);
    for (size_t step = 0; step < steps; ++step) {
        for (size_t i = 0; i < chosen_count; ++i)
            if (chosen[i]->once && hash(round_number, i) % steps == step) chosen[i]->once(thread);
        const struct Workload* workload = chosen[below(&thread->random, chosen_count)];
        if (workload->step) workload->step(thread);
    }
    for (size_t i = 0; i < chosen_count; ++i)
        if (chosen[i]->stop) chosen[i]->stop(thread);
    return NULL;
}

static void run_round(int first_thread, int own_threads) {
    struct Thread own[MOST_THREADS_OF_A_RANK];
    pthread_t handles[MOST_THREADS_OF_A_RANK];
    for (int i = 0; i < own_threads; ++i) {
        own[i] = (struct Thread){first_thread + i, i == 0, {hash(~round_number, first_thread + i)}};
        if (i > 0) CHECK(pthread_create(&handles[i], NULL, run_thread, &own[i]) == 0);
    }
    run_thread(&own[0]);
    for (int i = 1; i < own_threads; ++i) CHECK(pthread_join(handles[i], NULL) == 0);
    barrier();
}

/* Some seeds mix everything, and others press harder on a few workloads. */
static void choose_workloads(void) {
    const size_t tenths = ONE_OF(&common, 4, 7, 10);
    for (chosen_count = 0; chosen_count == 0;) {
        for (size_t i = 0; i < WORKLOADS; ++i)
            if (below(&common, 10) < tenths && !left_out[i]) chosen[chosen_count++] = all[i];
    }
}

static void run_seed(void) {
    common = (Random){hash(0, 0)};
    int first_thread = 0, own_threads = 1;
    threads = 0;
    for (int other = 0; other < ranks; ++other) {
        const int count = 1 + (int)below(&common, MOST_THREADS_OF_A_RANK);
        if (other == rank) first_thread = threads, own_threads = count;
        threads += count;
    }
    choose_workloads();
    if (rank == 0) {
        printf("seed %" PRIu64 ": %d threads:", seed, threads);
        for (size_t i = 0; i < chosen_count; ++i) printf(" %s", chosen[i]->name);
        puts("");
        fflush(stdout);
    }

    round_number = 0;
    for (size_t i = 0; i < chosen_count; ++i)
        if (chosen[i]->create) chosen[i]->create();
    barrier();
    for (round_number = 1; round_number <= ROUNDS; ++round_number) run_round(first_thread, own_threads);
    for (size_t i = 0; i < chosen_count; ++i)
        if (chosen[i]->check) chosen[i]->check();
    destroy_segments();
}

static void choose_settings(void) {
    static const char* const caches[] = {"64K", "256K", "64M"};
    setenv("YASMIN_CACHE", caches[seed / 3 % COUNT(caches)], 0);
    /* Otherwise the default, which is userfaultfd wherever the kernel allows it. */
    const char* own_rank = getenv("YASMIN_RANK");
    const bool mixed = seed % 3 == 2 && own_rank;
    if (mixed ? hash(1, atoi(own_rank)) % 2 : seed % 3 == 1) setenv("YASMIN_PAGE_ACCESS", "mprotect", 0);
}

static void leave_out(const char* word) {
    size_t found = 0, left = 0;
    for (size_t i = 0; i < WORKLOADS; ++i) {
        if (strcmp(word, all[i]->name) == 0) left_out[i] = ++found;
        left += !left_out[i];
    }
    CHECK(found && left);
}

int main(int argc, char** argv) {
    CHECK(argc > 1);
    uint64_t last = seed = strtoull(argv[1], NULL, 10);
    for (int i = 2; i < argc; ++i) {
        if (strncmp(argv[i], "no-", 3) == 0) {
            leave_out(argv[i] + 3);
        } else {
            last = strtoull(argv[i], NULL, 10);
        }
    }
    CHECK(seed <= last);
    choose_settings();
    join_job(&argc, &argv);
    CHECK(ranks * MOST_THREADS_OF_A_RANK <= MOST_THREADS);
    MUST(sci_heap_create(MIB));
    for (; seed <= last; ++seed) run_seed();
    if (rank == 0) puts("every value was right");
    return sci_finalize();
}
