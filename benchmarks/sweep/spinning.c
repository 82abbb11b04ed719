/* Programs that synchronise by themselves, with atomics and spin-waits. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "sweep.h"

enum { SCATTERED = 30000, EXCHANGES = 60, PASSES = 3000 };

static void increment_anywhere(void) {
    for (int i = 0; i < SCATTERED; ++i)
        __atomic_fetch_add((long*)part_of(0) + random() % 100000, 1, __ATOMIC_RELAXED);
}

/* Each rank exchanges scattered words with its neighbour, and they keep in step by spinning. */
static void exchange_and_spin(long number) {
    enum { WORDS = 40 };
    volatile long *own = (long*)part_of(rank), *next = (long*)part_of(rank + 1);
    for (long i = 1; i <= WORDS; ++i) own[i * i * 61] = number;
    own[0] = 2 * number + 1;
    for (int member = 0; member < ranks; ++member) {
        while (*(volatile long*)part_of(member) < 2 * number + 1) sched_yield();
    }
    for (long i = 1; i <= WORDS; ++i) check(next[i * i * 61] == number, "an exchange");
    own[0] = 2 * number + 2;
    for (int member = 0; member < ranks; ++member) {
        while (*(volatile long*)part_of(member) < 2 * number + 2) sched_yield();
    }
}
static void exchange_often(void) {
    for (long number = 0; number < EXCHANGES; ++number) exchange_and_spin(number);
}

/* Rank 0 sends the last rank blocks through a ring buffer, and both spin on its two counts. */
static void pass_through_a_ring(void) {
    enum { SLOTS = 24, SLOT = 5000 };
    volatile long *sent = (long*)part_of(0), *taken = (long*)part_of(1);
    for (long number = 0; number < PASSES; ++number) {
        char* const slot = part_of(0) + (2 + number % SLOTS) * SLOT;
        if (rank == 0) {
            while (number - *taken == SLOTS) sched_yield();
            memset(slot, (char)number, SLOT);
            __atomic_store_n(sent, number + 1, __ATOMIC_RELEASE);
        } else if (rank == ranks - 1) {
            while (__atomic_load_n(sent, __ATOMIC_ACQUIRE) == number) sched_yield();
            check(slot[0] == (char)number && slot[SLOT - 1] == (char)number, "a ring");
            __atomic_store_n(taken, number + 1, __ATOMIC_RELEASE);
        }
    }
}

static void time_once_on_zeroes(const char* name, void (*work)(void), int steps) {
    create_zeroes(1 << 20);
    time_once(name, work, steps);
    destroy_parts();
}

/* Only coherent memory orders these. */
void sweep_spinning(void) {
    if (kind != SCI_COHERENT || ranks < 2) return;
    time_once_on_zeroes("c11_add_all_over_800kB", increment_anywhere, SCATTERED);
    time_once_on_zeroes("exchange_40_words_and_spin", exchange_often, EXCHANGES);
    time_once_on_zeroes("ring_of_24_blocks/block", pass_through_a_ring, PASSES);
}
