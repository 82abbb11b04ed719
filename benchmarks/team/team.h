/* The workers that run a benchmark: threads in threads.c, ranks in ranks.c. */
#pragma once

#include <stddef.h>
#include <stdint.h>

extern _Thread_local int worker;
extern int workers;

/* Runs `work` in every worker. `setting` is the number of threads, or the kind of segment. */
void run_team(int setting, void (*work)(void));

void barrier(void);
/* Collective, and a barrier. All get the same. */
double sum_of(double own);

/* Both are barriers. */
void start_timer(void);
void stop_timer(void);
double timed_ms(void);

/* Ends the program unless it holds. */
void check(int holds, const char* what);

/* Collective. Zeroed memory for `count` items, which belong to the workers in one run each, or in turn. */
enum Dealing { IN_RUNS, IN_TURN };
void* shared_array(size_t count, size_t size, enum Dealing dealing);
/* Collective. */
void free_shared_arrays(void);
/* Zeroed memory that every worker can reach. It is never freed. */
void* shared_block(size_t size);

/* Where a worker's run of `count` items starts, and so where the one before it ends. */
static inline size_t run_start(size_t count, size_t of_worker) {
    const size_t longer = count % workers;
    return count / workers * of_worker + (of_worker < longer ? of_worker : longer);
}

#define FOR_OWN(index, count)                                                                    \
    for (size_t index = run_start(count, worker), end_of_##index = run_start(count, worker + 1); \
         (index) < end_of_##index; ++(index))

enum { MOST_SHARED_ARRAYS = 8, MOST_WORKERS = 256 };

/* The same bits for the same index. */
static inline uint32_t random_bits(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    return bits >> 32;
}

/* From -1 to 1. */
static inline double random_real(uint64_t index) { return random_bits(index) / 2147483648.0 - 1; }
