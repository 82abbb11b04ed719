/* What the workloads of random_job share: random numbers, segments, and checked access to any kind of memory.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "../subject.h"

#define EXPECT(found, wanted) expect_equal(__FILE__, __LINE__, #found, (found), (wanted))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(random, ...) \
    ((const size_t[]){__VA_ARGS__})[below(random, COUNT(((const size_t[]){__VA_ARGS__})))]

enum { KINDS = 3, MOST_THREADS = 64 };

typedef struct {
    uint64_t state;
} Random;

struct Thread {
    int number; /* in the whole job */
    bool is_main;
    Random random;
};

/* One use of the runtime. A seed has a few rounds, with a barrier after each. Any member may be NULL. */
struct Workload {
    const char* name;
    void (*create)(void);          /* collective, before the first round */
    void (*start)(struct Thread*); /* by each thread, as a round starts */
    void (*step)(struct Thread*);  /* by any thread at any time; waits only for other steps to end */
    void (*once)(struct Thread*);  /* by each thread once a round, in the same order among the workloads */
    void (*stop)(struct Thread*);  /* by each thread, as a round ends */
    void (*check)(void);           /* collective, after the last round */
};

extern const struct Workload arrays, atomics, conditions, heap, locks, logs, segments, timer;

extern uint64_t seed;
extern int round_number; /* from 1 */
extern int threads;      /* in the whole job */
extern Random common;    /* gives every rank the same numbers, so only collective code may draw from it */

/* Depends on the seed too, so that what an earlier seed left in memory is never right. */
uint64_t hash(uint64_t one, uint64_t other);
size_t below(Random* random, size_t limit);
bool one_in(Random* random, size_t cases);
int any_kind(Random* random);
/* For a timed call: none at all, about a round trip, or several. */
double any_timeout(Random* random);

void expect_equal(const char* file, int line, const char* what, uint64_t found, uint64_t wanted);
/* Collective. Replaces each value by its sum over the ranks. */
void sum_over_ranks(void* values, size_t count);

/* Collective. At least `size` zeroed bytes, in a random layout. */
void* create_segment(sci_group_p group, Random* random, size_t size, int kind, sci_distr_seg_p* segment);
/* The same for the world, until destroy_segments. */
void* new_segment(size_t size, int kind);
void destroy_segments(void);

/* Copies out of or into shared memory, in any of the ways that its kind allows. */
void copy(Random* random, int kind, void* to, const void* from, size_t size);

/* Each key has an endless pattern of bytes. These write and check `size` of them, from `offset` on. */
void store_pattern(Random* random, int kind, void* to, size_t size, uint64_t key, size_t offset);
#define EXPECT_PATTERN(...) expect_bytes(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT_ZEROES(random, kind, from, size) EXPECT_PATTERN(random, kind, from, size, ZEROES, 0)
enum { ZEROES = 0 }; /* the key whose pattern is all zeroes */
void expect_bytes(const char* file, int line, Random* random, int kind, const void* from, size_t size,
                  uint64_t key, size_t offset);
