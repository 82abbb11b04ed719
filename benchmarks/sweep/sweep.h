/* A broad search for what is slow: every feature, at sizes that nothing was tuned to, with any number of
 * ranks.
 */
#pragma once

#include <stddef.h>
#include <yasmin.h>

#ifdef __cplusplus
extern "C" {
#endif

extern int rank, ranks, kind;

/* The segment of create_parts: rank i is home to `part_size` bytes at part_of(i), which it has set to 1. */
extern size_t part_size;
void create_parts(size_t size);
void create_zeroes(size_t size); /* the same, set to 0 */
char* part_of(int member);
void destroy_parts(void);

void check(int holds, const char* what);

/* Both are collective, and rank 0 reports microseconds. This one reports the time of one call of `work`,
 * divided by `units`. */
void time_once(const char* name, void (*work)(void), double units);
/* This one calls `step` in rounds that double until one is long enough, and reports the time of a step. */
void time_steps(const char* name, void (*step)(long number));

void sweep_walks(void), sweep_large_walks(void), sweep_segments(void), sweep_copies(void), sweep_files(void);
void sweep_heap(void), sweep_locks(void), sweep_atomics(void), sweep_collectives(void), sweep_cxx(void);
void sweep_spinning(void);

#ifdef __cplusplus
}
#endif
