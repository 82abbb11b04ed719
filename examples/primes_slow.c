/* Counts primes by their last digit, slowly. docs/profiling.md finds out why, and arrives at primes.c. */
#include <stdio.h>
#include <yasmin.h>

enum { LIMIT = 2000000, ROW = 10 };

static int is_prime(int number) {
    for (int divisor = 2; divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) return 0;
    }
    return number > 1;
}

int main(void) {
    sci_init(NULL, NULL);
    const long rank = sci_get_rank(sci_world()), ranks = sci_get_groupsize(sci_world());
    long(*found)[ROW]; /* a row for each rank */
    sci_distr_seg_p segment;
    sci_create_block_seg(sci_world(), (void**)&found, ranks, sizeof *found, SCI_COHERENT, &segment);

    for (long number = LIMIT * rank / ranks; number < LIMIT * (rank + 1) / ranks; ++number)
        found[rank][number % 10] += is_prime((int)number);
    sci_barrier(sci_world());

    for (int digit = 1; rank == 0 && digit < 10; digit += 2) {
        long total = 0;
        for (long other = 0; other < ranks; ++other) total += found[other][digit];
        printf("%ld end in %d\n", total, digit);
    }
    return sci_finalize();
}
