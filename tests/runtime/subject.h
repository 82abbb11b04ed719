/* For programs that check the runtime from inside a job. Each is a table of named cases, and runs
 * those on its command line, or all. A failed check ends the rank with status 1. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <yasmin.h>

#define CHECK(condition) ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, #condition))
#define MUST(call) CHECK((call) == SCI_OK)
#define RUN_CASES(cases) run_cases(cases, sizeof(cases) / sizeof *(cases), argc, argv)

enum { PAGE = 4096, MIB = 1 << 20 };

struct Case {
    const char* name;
    void (*run)(void);
};

/* NOLINTNEXTLINE(misc-definitions-in-headers) */
__attribute__((weak)) int rank, ranks; /* weak, so that a program may have several files */

__attribute__((noreturn)) static inline void fail_check(const char* file, int line, const char* condition) {
    fprintf(stderr, "%s:%d: rank %d: failed: %s\n", file, line, rank, condition);
    exit(1);
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline void barrier(void) { MUST(sci_barrier(sci_world())); }

/* `size` zeroed bytes, spread evenly over the ranks. They last until the job ends. */
static inline void* shared(size_t size, int kind) {
    void* base;
    sci_distr_seg_p segment;
    MUST(sci_create_block_seg(sci_world(), &base, size, 1, kind, &segment));
    return base;
}

/* Runs `body` in two threads of this rank. Its argument is the thread's number in the job. */
static inline void in_two_threads(void* (*body)(void*)) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, body, (void*)(2L * rank + 1)) == 0);
    body((void*)(2L * rank));
    pthread_join(other, NULL);
    barrier();
}

static inline void join_job(int* argc, char*** argv) {
    MUST(sci_init(argc, argv));
    rank = sci_get_rank(sci_world());
    ranks = sci_get_groupsize(sci_world());
}

static inline int run_cases(const struct Case* cases, size_t count, int argc, char** argv) {
    join_job(&argc, &argv);
    int ran = 0;
    for (size_t i = 0; i < count; ++i) {
        int chosen = argc == 1;
        for (int word = 1; word < argc; ++word) chosen |= strcmp(argv[word], cases[i].name) == 0;
        if (!chosen) continue;
        cases[i].run();
        barrier();
        ++ran;
    }
    CHECK(ran > 0 && ran >= argc - 1);
    return sci_finalize();
}
