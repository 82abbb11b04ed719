/* Radix sort of 2^22 keys. In each pass a worker sorts its own keys by one digit, and copies each run of them
 * to its place in the other array, where it lies between the other workers' runs. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { BITS = 8, DIGITS = 1 << BITS };
typedef uint32_t Counts[DIGITS];

static void sort_by_digit(const uint32_t* from, uint32_t* to, size_t keys, int shift, Counts* counts,
                          uint32_t* own) {
    Counts count = {0}, next = {0};
    FOR_OWN(i, keys)++ count[from[i] >> shift & (DIGITS - 1)];
    memcpy(counts[worker], count, sizeof count);
    for (int digit = 1; digit < DIGITS; ++digit) next[digit] = next[digit - 1] + count[digit - 1];
    FOR_OWN(i, keys) own[next[from[i] >> shift & (DIGITS - 1)]++] = from[i];
    barrier();
    for (int digit = 0; digit < DIGITS; own += count[digit++]) {
        for (int other = 0; other < workers; to += counts[other++][digit]) {
            if (other == worker) memcpy(to, own, count[digit] * sizeof *own);
        }
    }
    barrier();
}

double radix(int shrink) {
    const size_t keys = (size_t)1 << (22 - 2 * shrink);
    uint32_t *sorted = shared_array(keys, sizeof *sorted, IN_RUNS),
             *spare = shared_array(keys, sizeof *spare, IN_RUNS);
    Counts* counts = shared_array(workers, sizeof(Counts), IN_RUNS);
    FOR_OWN(i, keys) spare[i] = sorted[i] = random_bits(i);
    uint32_t* own = malloc((keys / workers + 1) * sizeof *own);
    start_timer();
    for (int shift = 0; shift < 32; shift += 2 * BITS) {
        sort_by_digit(sorted, spare, keys, shift, counts, own);
        sort_by_digit(spare, sorted, keys, shift + BITS, counts, own);
    }
    stop_timer();
    free(own);

    if (worker != 0) return 0;
    uint64_t surplus = 0;
    for (size_t i = 0; i < keys; ++i) {
        check(i == 0 || sorted[i - 1] <= sorted[i], "the order of the keys");
        surplus += (uint64_t)random_bits(sorted[i]) - random_bits(random_bits(i));
    }
    check(surplus == 0, "the keys");
    const uint32_t median = sorted[keys / 2];
    return median;
}
