/* The workers that run a kernel: threads in team_threads.c, ranks in team_ranks.c. */
#pragma once

#include <stddef.h>

extern _Thread_local int worker;
extern int workers;

/* Runs `work` in every worker. `setting` is the number of threads, or the kind of segment. */
void run_team(int setting, void (*work)(void));

void barrier(void);

/* Collective. Zeroed memory for `count` items, which belong to the workers in one run each, or in turn. */
enum Dealing { IN_RUNS, IN_TURN };
void* shared_array(size_t count, size_t size, enum Dealing dealing);
/* Collective. */
void free_shared_arrays(void);

/* Where a worker's run of `count` items starts, and so where the one before it ends. */
static inline size_t run_start(size_t count, size_t of_worker) {
    const size_t longer = count % workers;
    return count / workers * of_worker + (of_worker < longer ? of_worker : longer);
}

#define FOR_OWN(index, count)                                                                    \
    for (size_t index = run_start(count, worker), end_of_##index = run_start(count, worker + 1); \
         (index) < end_of_##index; ++(index))

enum { MOST_SHARED_ARRAYS = 8 };
