/* shmem_init keeps what was written to a large array, and touches none of the rest. */
#include <shmem.h>
#include <sys/resource.h>

#include "../runtime/subject.h"

enum { SIZE = 1 << 30, STEP = 5 * MIB + 12345 };

static char array[SIZE];

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

int main(void) {
    for (size_t at = 0; at < SIZE / 2; at += STEP) array[at] = 1;
    array[SIZE - 1] = 1;
    const long before = page_faults();
    shmem_init();
    CHECK(page_faults() - before < SIZE / PAGE / 20);
    const int next = (shmem_my_pe() + 1) % shmem_n_pes();
    for (size_t at = 0; at < SIZE; at += STEP) CHECK(shmem_char_g(&array[at], next) == (at < SIZE / 2));
    CHECK(shmem_char_g(&array[SIZE - 1], next) == 1);
    shmem_finalize();
}
