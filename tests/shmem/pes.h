/* For programs that check OpenSHMEM from inside a job. Their cases run between sci_init and sci_finalize
 * as well, so they also show that the two interfaces mix. */
#pragma once

#include <shmem.h>

#include "../runtime/subject.h"

#define RUN_SHMEM_CASES(cases) run_shmem_cases(cases, sizeof(cases) / sizeof *(cases), argc, argv)

/* Expands `body` for each type only after the list is done, since the generic calls use the lists too. */
#define FOR_TYPES(list, body) AGAIN(list(LATER, body))
#define LATER(N, T, body) body NOTHING()(N, T)
#define NOTHING()
#define AGAIN(...) __VA_ARGS__

static inline int next_pe(void) { return (rank + 1) % ranks; }
static inline int previous_pe(void) { return (rank + ranks - 1) % ranks; }

/* Byte `index` of the data that belongs to `pe`. */
static inline unsigned char pattern(int pe, size_t index) { return (index * 31 + index / 251 + 17 * pe) | 1; }

static inline void fill(unsigned char* bytes, size_t size, int pe) {
    for (size_t i = 0; i < size; ++i) bytes[i] = pattern(pe, i);
}

static inline int is_from(const unsigned char* bytes, size_t size, int pe) {
    for (size_t i = 0; i < size; ++i) {
        if (bytes[i] != pattern(pe, i)) return 0;
    }
    return 1;
}

static inline int run_shmem_cases(const struct Case* cases, size_t count, int argc, char** argv) {
    int level = -1;
    CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) == 0 && level == SHMEM_THREAD_MULTIPLE);
    const int status = run_cases(cases, count, argc, argv);
    CHECK(shmem_my_pe() == rank && shmem_n_pes() == ranks);
    shmem_finalize();
    return status;
}
