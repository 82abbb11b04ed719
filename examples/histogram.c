/* OpenSHMEM: every PE throws dice, and counts each sum at the PE that keeps that bin. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { DICE = 4, BINS = 6 * DICE + 1, THROWS = 100000 };

static long bins[BINS]; /* symmetric, like every global and static variable */

int main(void) {
    shmem_init();
    const int me = shmem_my_pe(), pes = shmem_n_pes();

    unsigned seed = me;
    for (int i = 0; i < THROWS; ++i) {
        int sum = 0;
        for (int die = 0; die < DICE; ++die) sum += 1 + rand_r(&seed) % 6;
        shmem_atomic_inc(&bins[sum], sum % pes); /* between hosts, thousands of these share a packet */
    }
    shmem_barrier_all();

    if (me == 0) {
        long total = 0;
        for (int sum = DICE; sum < BINS; ++sum) {
            const long count = shmem_g(&bins[sum], sum % pes);
            printf("%2d %8ld ", sum, count);
            for (long bar = count * 500 / THROWS / pes; bar > 0; --bar) putchar('#');
            putchar('\n');
            total += count;
        }
        printf("%ld throws by %d PEs\n", total, pes);
    }
    shmem_finalize();
    return 0;
}
