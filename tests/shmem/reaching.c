/* Puts, gets, atomics, waits, locks and contexts. */
#include "pes.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MOVE(N, T)                                                                                 \
    {                                                                                              \
        static T there[8];                                                                         \
        static uint64_t arrived;                                                                   \
        const T mine[] = {rank + 1, 2, 3};                                                         \
        T back[8] = {0};                                                                           \
        shmem_##N##_p(&there[0], mine[0], next_pe());                                              \
        shmem_put(&there[1], mine, 2, next_pe());                                                  \
        shmem_ctx_##N##_iput(SHMEM_CTX_DEFAULT, &there[3], mine, 2, 2, 2, next_pe());              \
        shmem_fence();                                                                             \
        shmem_put_signal_nbi(&there[6], &mine[1], 1, &arrived, 7, SHMEM_SIGNAL_SET, next_pe());    \
        CHECK(shmem_signal_wait_until(&arrived, SHMEM_CMP_NE, 0) == 7);                            \
        const T theirs = previous_pe() + 1, expected[] = {theirs, theirs, 2, theirs, 0, 3, 2, 0};  \
        for (int i = 0; i < 8; ++i) CHECK(there[i] == expected[i]);                                \
        shmem_barrier_all();                                                                       \
        CHECK(shmem_g(SHMEM_CTX_DEFAULT, &there[0], next_pe()) == mine[0]);                        \
        shmem_##N##_get_nbi(back, there, 3, next_pe());                                            \
        shmem_iget(&back[3], &there[2], 2, 3, 2, next_pe());                                       \
        shmem_quiet();                                                                             \
        CHECK(back[1] == mine[0] && back[2] == 2 && back[3] == 2 && back[4] == 0 && back[5] == 3); \
    }

#define COUNT(N, T)                                                                     \
    {                                                                                   \
        static T counter, word;                                                         \
        T before[3];                                                                    \
        shmem_##N##_atomic_inc(&counter, 0);                                            \
        shmem_atomic_add(&counter, 2, 0);                                               \
        CHECK(shmem_atomic_fetch_inc(&word, next_pe()) == 0);                           \
        CHECK(shmem_##N##_atomic_fetch_add(&word, -3, next_pe()) == 1);                 \
        CHECK(shmem_atomic_compare_swap(&word, 5, 6, next_pe()) == (T)-2);              \
        shmem_atomic_compare_swap_nbi(&before[0], &word, (T)-2, 8, next_pe());          \
        shmem_fence();                                                                  \
        shmem_atomic_fetch_inc_nbi(&before[1], &word, next_pe());                       \
        shmem_atomic_fetch_add_nbi(SHMEM_CTX_DEFAULT, &before[2], &word, 1, next_pe()); \
        shmem_barrier_all();                                                            \
        CHECK(before[0] == (T)-2 && before[1] + before[2] == 17 && word == 10);         \
        CHECK(counter == (T)(rank == 0 ? 3 * ranks : 0));                               \
    }

#define SWAP(N, T)                                                                            \
    {                                                                                         \
        static T word;                                                                        \
        T before[2];                                                                          \
        shmem_atomic_set(&word, (T)2.5, next_pe());                                           \
        shmem_fence();                                                                        \
        CHECK(shmem_##N##_atomic_swap(&word, 3, next_pe()) == (T)2.5);                        \
        shmem_atomic_swap_nbi(&before[0], &word, 4, next_pe());                               \
        shmem_quiet();                                                                        \
        shmem_atomic_fetch_nbi(&before[1], &word, next_pe());                                 \
        shmem_quiet();                                                                        \
        CHECK(before[0] == 3 && before[1] == 4 && shmem_atomic_fetch(&word, next_pe()) == 4); \
    }

#define MASK(N, T)                                                          \
    {                                                                       \
        static T word = 0x0f;                                               \
        CHECK(shmem_##N##_atomic_fetch_or(&word, 0x33, next_pe()) == 0x0f); \
        CHECK(shmem_atomic_fetch_and(&word, 0x5e, next_pe()) == 0x3f);      \
        shmem_atomic_xor(&word, 0x03, next_pe());                           \
        shmem_barrier_all();                                                \
        CHECK(word == 0x1d);                                                \
    }

/* All bits set is less than 1 in a signed type, and more in an unsigned one. */
#define COMPARE(N, T)                                                                            \
    {                                                                                            \
        static T word;                                                                           \
        const T ones = -1;                                                                       \
        const int less = ones < 1;                                                               \
        shmem_p(&word, ones, next_pe());                                                         \
        shmem_wait_until(&word, SHMEM_CMP_EQ, ones);                                             \
        CHECK(shmem_##N##_test(&word, SHMEM_CMP_LT, 1) == less &&                                \
              shmem_test(&word, SHMEM_CMP_GE, 1) == !less);                                      \
        CHECK(shmem_test(&word, SHMEM_CMP_LE, ones) && shmem_test(&word, SHMEM_CMP_GE, ones));   \
        CHECK(!shmem_test(&word, SHMEM_CMP_GT, ones) && !shmem_test(&word, SHMEM_CMP_NE, ones)); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void typed_transfers(void) { FOR_TYPES(YSH_RMA, MOVE) }

static void atomics(void) {
    FOR_TYPES(YSH_AMO, COUNT)
    FOR_TYPES(YSH_EXTENDED_AMO, SWAP)
    FOR_TYPES(YSH_BITWISE_AMO, MASK)
    static long old;
    CHECK(shmem_fadd(&old, 2, next_pe()) == 0 && shmem_long_cswap(&old, 2, 5, next_pe()) == 2);
    shmem_wait(&old, 0);
}

static void sizes(void) {
    static const size_t lengths[] = {0, 1, 2, 7, 8, 100, 16384, 16385, 300001, 5 * MIB};
    static uint64_t arrivals;
    unsigned char *there = shmem_calloc(5 * MIB + 2, 1), *own = malloc(5 * MIB);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; ++i) {
        fill(own, lengths[i], rank + i);
        shmem_putmem_signal(there + 1, own, lengths[i], &arrivals, 1, SHMEM_SIGNAL_ADD, next_pe());
        memset(own, 0, lengths[i]); /* the source is free at once */
        shmem_uint64_wait_until(&arrivals, SHMEM_CMP_EQ, i + 1);
        CHECK(there[0] == 0 && is_from(there + 1, lengths[i], previous_pe() + i) &&
              there[lengths[i] + 1] == 0);
        shmem_barrier_all();
        shmem_get8(own, there + 1, lengths[i], next_pe());
        CHECK(is_from(own, lengths[i], rank + i));
        shmem_barrier_all();
    }
    shmem_iput128(there, own, 2, 1, 3, next_pe());
    shmem_barrier_all();
    CHECK(there[64] == pattern(previous_pe() + 9, 32) && shmem_signal_fetch(&arrivals) == 10);
    free(own);
    shmem_free(there);
}

static void coherent_memory_as_the_local_side(void) {
    enum { SIZE = 100000 };
    unsigned char *there = shmem_malloc(SIZE), *paged = (unsigned char*)shared(ranks * MIB, SCI_COHERENT);
    fill(paged + rank * MIB, SIZE, rank);
    barrier();
    shmem_putmem(there, paged + next_pe() * MIB, SIZE, next_pe());
    barrier(); /* sci_barrier completes it too */
    CHECK(is_from(there, SIZE, rank));
    shmem_getmem(paged + next_pe() * MIB + SIZE, there, SIZE, previous_pe());
    shmem_barrier_all();
    CHECK(is_from(paged + rank * MIB + SIZE, SIZE, (previous_pe() + ranks - 1) % ranks));
    shmem_free(there);
}

static void waits(void) {
    FOR_TYPES(YSH_WAIT, COMPARE)
    static int words[4];
    int wanted[] = {1, 2, 0, 4}, left_out[] = {0, 0, 1, 0}, nothing[] = {1, 1, 1, 1}, seen = 0;
    size_t found[4];
    CHECK(shmem_test_any(words, 4, NULL, SHMEM_CMP_GT, 0) == SIZE_MAX &&
          !shmem_test_all(words, 4, NULL, SHMEM_CMP_GT, 0));
    CHECK(shmem_test_some_vector(words, 4, found, NULL, SHMEM_CMP_EQ, wanted) == 1 && found[0] == 2);
    CHECK(shmem_wait_until_any(words, 4, nothing, SHMEM_CMP_GT, 0) == SIZE_MAX);
    CHECK(shmem_wait_until_some(words, 0, found, NULL, SHMEM_CMP_GT, 0) == 0);
    shmem_barrier_all();
    for (int i = 0; i < 4; ++i) shmem_atomic_set(&words[i], wanted[i], next_pe());
    CHECK(shmem_wait_until_any(words, 4, left_out, SHMEM_CMP_EQ, 4) == 3);
    shmem_wait_until_all_vector(words, 4, NULL, SHMEM_CMP_EQ, wanted);
    CHECK(shmem_test_all(words, 4, left_out, SHMEM_CMP_GT, 0));
    CHECK(shmem_wait_until_some(words, 4, found, NULL, SHMEM_CMP_GE, 2) == 2 && found[0] + found[1] == 4);
    for (int i = 0; i < 200; ++i) seen |= 1 << shmem_test_any(words, 4, left_out, SHMEM_CMP_GE, 0);
    CHECK(seen == 0xb);
}

/* A token goes round while no PE calls the library but to pass it on: in a lone put, or after a burst. */
static void nobody_calls_again(void) {
    static volatile long token;
    static long burst[500];
    for (long lap = 1; lap <= 6; ++lap) {
        while (rank != 0 && token != lap) continue;
        for (int i = 0; i < lap % 2 * 500; ++i) shmem_p(&burst[i], lap, next_pe());
        shmem_fence();
        shmem_p((long*)&token, lap, next_pe());
        while (token < lap) continue;
    }
    CHECK(burst[499] == 5);
}

static void locks(void) {
    static long fixed, counter;
    long* allocated = shmem_calloc(3, sizeof(long));
    long* both[] = {&fixed, allocated + 1};
    for (int which = 0; which < 2; ++which) {
        for (int i = 0; i < 50; ++i) {
            shmem_set_lock(both[which]);
            shmem_p(&counter, shmem_g(&counter, ranks - 1) + 1, ranks - 1);
            shmem_clear_lock(both[which]);
        }
        shmem_barrier_all();
        if (rank == 0) CHECK(shmem_test_lock(both[which]) == 0);
        shmem_barrier_all();
        if (rank != 0) CHECK(shmem_test_lock(both[which]) == 1);
        shmem_barrier_all();
        if (rank == 0) shmem_clear_lock(both[which]);
    }
    CHECK(shmem_g(&counter, ranks - 1) == 100 * ranks);
    shmem_free(allocated);
}

enum { ADDS = 20000 };
static long total;

static void* add_on_contexts(void* thread) {
    static long slots[2];
    long* slot = &slots[(long)thread % 2];
    for (int round = 1; round <= 3; ++round) {
        shmem_ctx_t own;
        CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &own) == 0);
        for (int i = 0; i < ADDS; ++i) shmem_atomic_inc(i % 2 ? own : SHMEM_CTX_DEFAULT, &total, i % ranks);
        shmem_p(own, slot, round, next_pe());
        round % 2 ? shmem_ctx_quiet(own) : shmem_ctx_destroy(own); /* some are never destroyed */
        CHECK(shmem_g(slot, next_pe()) == round);
    }
    return NULL;
}

static void contexts(void) {
    in_two_threads(add_on_contexts);
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &total, &total, 1);
    CHECK(total == 2L * 3 * ADDS * ranks);
}

static void more_contexts_than_descriptors(void) {
    enum { MANY = 3000 };
    static shmem_ctx_t many[MANY];
    static int count;
    for (int i = 0; i < MANY; ++i) {
        CHECK(shmem_ctx_create(0, &many[i]) == 0);
        shmem_atomic_inc(many[i], &count, next_pe());
    }
    for (int i = 0; i < MANY; ++i) shmem_ctx_destroy(many[i]);
    shmem_sync_all();
    CHECK(count == MANY);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"typed_transfers", typed_transfers},
        {"sizes", sizes},
        {"coherent_memory_as_the_local_side", coherent_memory_as_the_local_side},
        {"atomics", atomics},
        {"waits", waits},
        {"nobody_calls_again", nobody_calls_again},
        {"locks", locks},
        {"contexts", contexts},
        {"more_contexts_than_descriptors", more_contexts_than_descriptors},
    };
    return RUN_SHMEM_CASES(cases);
}
