/* Counts primes by their last digit. Ranks take pieces of the work as they go, and count in private. */
#include <stdio.h>
#include <yasmin.h>

enum { LIMIT = 2000000, PIECE = 20000 };

static int is_prime(int number) {
    for (int divisor = 2; divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) return 0;
    }
    return number > 1;
}

int main(void) {
    sci_init(NULL, NULL);
    sci_counter_p pieces;
    sci_counter_create(sci_world(), &pieces);

    int64_t found[10] = {0};
    for (int64_t first; (first = sci_counter_next(pieces, PIECE)) < LIMIT;) {
        for (int64_t number = first; number < first + PIECE; ++number)
            found[number % 10] += is_prime((int)number);
    }
    sci_reduce(sci_world(), found, found, 10, SCI_INT64, SCI_SUM);

    for (int digit = 1; sci_get_rank(sci_world()) == 0 && digit < 10; digit += 2)
        printf("%ld end in %d\n", (long)found[digit], digit);
    return sci_finalize();
}
