/* sci_atomic_* on words of each kind, mixed with C11 atomics where the memory is coherent. */
#include "job.h"

static struct Words {
    _Atomic uint64_t counter, swapped, bits; /* each thread has one of the bits */
    _Atomic uint32_t narrow_counter;
} * all[KINDS];

/* What this rank's threads did. */
static struct Tally {
    _Atomic uint64_t increments[2], hashes[2]; /* of the wide and the narrow counter */
    _Atomic uint64_t swap_balance;             /* what went in, less what came out */
    _Atomic uint64_t bits;
} tallies[KINDS];

static void create(void) {
    memset(tallies, 0, sizeof tallies);
    for (int kind = 0; kind < KINDS; ++kind) all[kind] = new_segment(sizeof(struct Words), kind);
}

static bool use_c11(Random* random, int kind) { return kind == SCI_COHERENT && one_in(random, 2); }

static uint64_t increment_wide(Random* random, int kind) {
    _Atomic uint64_t* word = &all[kind]->counter;
    if (use_c11(random, kind)) return atomic_fetch_add(word, 1);
    if (one_in(random, 2)) return sci_atomic_add64(word, 1);
    for (uint64_t guess = sci_atomic_load64(word), found;; guess = found) {
        found = sci_atomic_cas64(word, guess, guess + 1);
        if (found == guess) return found;
        CHECK(found > guess);
    }
}

static uint32_t increment_narrow(Random* random, int kind) {
    _Atomic uint32_t* word = &all[kind]->narrow_counter;
    if (!use_c11(random, kind)) return sci_atomic_add32(word, 1);
    uint32_t found = atomic_load(word);
    while (!atomic_compare_exchange_weak(word, &found, found + 1)) {
    }
    return found;
}

/* Each number must be handed out exactly once, which the sum of their hashes shows in the end. */
static void count(Random* random, int kind) {
    const bool narrow = one_in(random, 2);
    const uint64_t least = tallies[kind].increments[narrow];
    const uint64_t found = narrow ? increment_narrow(random, kind) : increment_wide(random, kind);
    CHECK(found >= least);
    ++tallies[kind].increments[narrow];
    tallies[kind].hashes[narrow] += hash(found, 0);
}

static void swap(Random* random, int kind) {
    const uint64_t value = below(random, SIZE_MAX);
    _Atomic uint64_t* word = &all[kind]->swapped;
    tallies[kind].swap_balance +=
        value - (use_c11(random, kind) ? atomic_exchange(word, value) : sci_atomic_swap64(word, value));
}

static void flip_own_bit(struct Thread* thread, int kind) {
    const uint64_t bit = (uint64_t)1 << thread->number,
                   before = atomic_fetch_xor(&tallies[kind].bits, bit) & bit;
    _Atomic uint64_t* word = &all[kind]->bits;
    const uint64_t found = use_c11(&thread->random, kind) ? atomic_fetch_xor(word, bit)
                           : one_in(&thread->random, 2)   ? sci_atomic_xor64(word, bit)
                           : before                       ? sci_atomic_and64(word, ~bit)
                                                          : sci_atomic_or64(word, bit);
    EXPECT(found & bit, before);
}

static void step(struct Thread* thread) {
    const int kind = any_kind(&thread->random);
    for (size_t left = ONE_OF(&thread->random, 1, 2, 6); left > 0; --left) {
        switch (below(&thread->random, 4)) {
            case 0: swap(&thread->random, kind); break;
            case 1: flip_own_bit(thread, kind); break;
            default: count(&thread->random, kind);
        }
    }
}

static void check(void) {
    sum_over_ranks(tallies, KINDS * sizeof *tallies / 8);
    for (int kind = 0; kind < KINDS; ++kind) {
        const struct Tally* tally = &tallies[kind];
        EXPECT(sci_atomic_load64(&all[kind]->counter), tally->increments[0]);
        EXPECT(sci_atomic_load32(&all[kind]->narrow_counter), tally->increments[1]);
        EXPECT(sci_atomic_load64(&all[kind]->swapped), tally->swap_balance);
        EXPECT(sci_atomic_load64(&all[kind]->bits), tally->bits);
        for (int narrow = 0; narrow < 2; ++narrow) {
            uint64_t hashes = 0;
            for (uint64_t number = 0; number < tally->increments[narrow]; ++number) hashes += hash(number, 0);
            EXPECT(tally->hashes[narrow], hashes);
        }
    }
}

const struct Workload atomics = {"atomics", create, .step = step, .check = check};
