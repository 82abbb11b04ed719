/* The symmetric heap, teams, and collectives over teams and active sets. */
#include <complex.h>
#include <sys/mman.h>

#include "pes.h"

static void heap(void) {
    CHECK(!shmem_malloc(0) && !shmem_malloc((size_t)1 << 50) && !shmem_calloc(SIZE_MAX / 2, 4));
    for (size_t alignment = 8; alignment <= 64 * MIB; alignment *= 8) {
        void* aligned = shmem_align(alignment, 24);
        CHECK(aligned && (uintptr_t)aligned % alignment == 0);
        shmem_free(aligned);
    }
    unsigned char* block = shmem_malloc_with_hints(100, SHMEM_MALLOC_SIGNAL_REMOTE);
    fill(block, 100, rank);
    CHECK(!shmem_realloc(block, (size_t)1 << 50));
    block = shmem_realloc(block, 3 * MIB);
    CHECK(is_from(block, 100, rank) && shmem_g(&block[99], next_pe()) == pattern(next_pe(), 99));
    shmem_barrier_all();
    memset(block, 1, 3 * MIB);
    CHECK(!shmem_realloc(block, 0));
    block = shmem_calloc(3, MIB);
    for (size_t i = 0; i < 3 * MIB; i += 4093) CHECK(block[i] == 0);
    shmem_free(block);
}

/* Needs YASMIN_MEMORY=256M. Hosts with more PEs run out first. */
static void heap_runs_out(void) {
    void* blocks[32];
    static int count, least, most;
    while ((blocks[count] = shmem_malloc(16 * MIB))) CHECK(++count <= 16);
    shmem_min_reduce(SHMEM_TEAM_WORLD, &least, &count, 1);
    shmem_max_reduce(SHMEM_TEAM_WORLD, &most, &count, 1);
    CHECK(least > 1 && least == most);
    while (count > 0) shmem_free(blocks[--count]);
    CHECK((blocks[0] = shmem_malloc(32 * MIB)));
    shmem_free(blocks[0]);
}

static size_t resident(const void* start, size_t size) {
    static unsigned char present[64 * MIB / 4096];
    CHECK(mincore((void*)start, size, present) == 0);
    size_t count = 0;
    for (size_t page = 0; page < size / 4096; ++page) count += present[page] & 1;
    return count * 4096;
}

/* Needs YASMIN_MEMORY=256M, and at most 6 PEs on a host. */
static void heap_gives_back(void) {
    enum { SIZE = 32 * MIB };
    unsigned char* block = shmem_malloc(SIZE);
    CHECK(block);
    memset(block, 1, SIZE);
    shmem_p(&block[5], 2, next_pe());
    CHECK(resident(block, SIZE) == SIZE);
    shmem_free(block);
    CHECK(resident(block, SIZE) == 0);
    block = shmem_calloc(1, SIZE);
    CHECK(block[5] == 0 && shmem_g(&block[SIZE - 1], next_pe()) == 0);
    shmem_barrier_all();
    shmem_p(&block[5], 3, next_pe());
    shmem_barrier_all();
    CHECK(block[5] == 3);
    shmem_free(block);
}

static void pointers(void) {
    static int fixed;
    int on_stack = 0, local_pes = 0, *allocated = shmem_malloc(sizeof(int));
    fixed = *allocated = rank;
    shmem_barrier_all();
    for (int pe = 0; pe < ranks; ++pe) {
        const int *one = shmem_ptr(&fixed, pe), *other = shmem_ptr(allocated, pe);
        const int shares = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
        CHECK(shares ? *one == pe && *other == pe : !one && !other);
        CHECK(shmem_pe_accessible(pe) && shmem_addr_accessible(&fixed, pe) &&
              !shmem_addr_accessible(&on_stack, pe));
        local_pes += shares;
    }
    CHECK(local_pes == shmem_team_n_pes(SHMEM_TEAM_SHARED) && shmem_ptr(&fixed, rank) == &fixed);
    CHECK(!shmem_ptr(&on_stack, 0) && !shmem_ptr(&fixed, ranks) && !shmem_pe_accessible(ranks));
    shmem_free(allocated);
}

static void teams(void) {
    static int word;
    shmem_team_t reversed, row, column, found;
    shmem_team_config_t config = {3};
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, ranks, NULL, 0, &row) != 0 &&
          row == SHMEM_TEAM_INVALID);
    CHECK(shmem_team_my_pe(row) == -1 && shmem_team_n_pes(row) == -1);

    CHECK(!shmem_team_split_strided(SHMEM_TEAM_WORLD, ranks - 1, -1, ranks, &config, SHMEM_TEAM_NUM_CONTEXTS,
                                    &reversed));
    config.num_contexts = 0;
    CHECK(!shmem_team_get_config(reversed, SHMEM_TEAM_NUM_CONTEXTS, &config) && config.num_contexts == 3);
    const int own = ranks - 1 - rank;
    shmem_ctx_t context;
    CHECK(!shmem_team_create_ctx(reversed, 0, &context) && !shmem_ctx_get_team(context, &found) &&
          found == reversed);
    shmem_p(context, &word, 100 + rank, rank);

    CHECK(!shmem_team_split_2d(reversed, 2, NULL, 0, &row, NULL, 0, &column));
    CHECK(shmem_team_my_pe(row) == own % 2 && shmem_team_my_pe(column) == own / 2);
    CHECK(shmem_team_n_pes(column) == (ranks + 1 - own % 2) / 2);
    CHECK(shmem_team_translate_pe(column, 0, SHMEM_TEAM_WORLD) == ranks - 1 - own % 2);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
    shmem_team_destroy(reversed); /* and with it the context, whose put is then complete */
    CHECK(word == 100 + own);
}

enum { MOST = 150000 };
static unsigned char *in, *out;

/* Calls follow each other with no barrier between them, in sizes for each algorithm. */
static void exchange_on(shmem_team_t team, size_t size) {
    const int me = shmem_team_my_pe(team), pes = shmem_team_n_pes(team);
    fill(in, pes * size + 2, me);
    CHECK(!shmem_broadcastmem(team, out, in, size, pes - 1) && is_from(out, size, pes - 1));
    CHECK(!shmem_fcollect(team, out, in, size));
    for (int pe = 0; pe < pes; ++pe) CHECK(is_from(out + pe * size, size, pe));
    CHECK(!shmem_collect(team, out, in, size * (me % 3) / 2));
    for (size_t pe = 0, at = 0; pe < (size_t)pes; at += size * (pe++ % 3) / 2)
        CHECK(is_from(out + at, size * (pe % 3) / 2, pe));
    CHECK(!shmem_alltoall(team, out, in, size));
    for (size_t i = 0; i < pes * size; ++i) CHECK(out[i] == pattern(i / size, me * size + i % size));
    const size_t few = size / 20;
    CHECK(!shmem_alltoalls(team, out, in, 2, 3, few));
    for (size_t i = 0; i < pes * few; ++i) CHECK(out[2 * i] == pattern(i / few, 3 * (me * few + i % few)));
}

static void exchanges(void) {
    static const size_t lengths[] = {0, 1, 40, 700, 9000, 70000, MOST};
    shmem_team_t odd_ones;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, ranks / 2, NULL, 0, &odd_ones);
    in = shmem_malloc(ranks * MOST + 2);
    out = shmem_malloc(ranks * MOST);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; ++i) {
        exchange_on(SHMEM_TEAM_WORLD, lengths[i]);
        exchange_on(SHMEM_TEAM_SHARED, lengths[i]);
        if (odd_ones != SHMEM_TEAM_INVALID) exchange_on(odd_ones, lengths[i]);
    }
    shmem_team_destroy(odd_ones);
    shmem_free(in);
    shmem_free(out);
}

#define FOLD_and(a, b) ((a) & (b))
#define FOLD_or(a, b) ((a) | (b))
#define FOLD_xor(a, b) ((a) ^ (b))
#define FOLD_min(a, b) ((a) < (b) ? (a) : (b))
#define FOLD_max(a, b) ((a) > (b) ? (a) : (b))
#define FOLD_sum(a, b) ((a) + (b))
#define FOLD_prod(a, b) ((a) * (b))

/* The first PE's value is negative, or else huge. */
#define REDUCE_BY(T, op, ...)                                                              \
    {                                                                                      \
        static T value, result;                                                            \
        T expected = -3;                                                                   \
        for (int pe = 1; pe < ranks; ++pe) expected = FOLD##op(expected, (T)(pe % 2 + 1)); \
        value = rank == 0 ? -3 : rank % 2 + 1;                                             \
        __VA_ARGS__;                                                                       \
        CHECK(result == expected);                                                         \
    }
#define OVER_TEAM(N, T, op) REDUCE_BY(T, op, shmem_##N##op##_reduce(SHMEM_TEAM_WORLD, &result, &value, 1))
#define OVER_SET(N, T, op) \
    REDUCE_BY(T, op, shmem_##N##op##_to_all(&result, &value, 1, 0, 0, ranks, &value, work))

static long work[SHMEM_SYNC_SIZE];

static void reductions(void) {
    YSH_TEAM_REDUCTIONS(OVER_TEAM)
    YSH_SET_REDUCTIONS(OVER_SET)
    static int counts[MOST + 1], largest[MOST + 2];
    for (int i = 0; i <= MOST; ++i) counts[i] = rank == i % ranks ? i : -1;
    CHECK(!shmem_max_reduce(SHMEM_TEAM_WORLD, largest, counts, MOST + 1) && largest[MOST + 1] == 0);
    for (int i = 0; i <= MOST; ++i) CHECK(largest[i] == i);
    static double complex turns[MOST];
    for (int i = 0; i < MOST; ++i) turns[i] = i + rank * I;
    CHECK(!shmem_sum_reduce(SHMEM_TEAM_WORLD, turns, turns, MOST));
    for (int i = 0; i < MOST; ++i) CHECK(turns[i] == (double)ranks * i + ranks * (ranks - 1) / 2.0 * I);
}

/* The even PEs and the odd ones work at the same time. */
static void active_sets(void) {
    static int64_t mine[MOST], all[MOST], word;
    const int start = rank % 2, pes = (ranks + 1 - start) / 2, me = rank / 2;
    for (int i = 0; i < MOST; ++i) mine[i] = 1000 * rank + i;
    shmem_p(&word, 1, start + (me + 1) % pes * 2);
    shmem_barrier(start, 1, pes, work);
    CHECK(word == 1);
    for (int count = 1; count <= MOST; count *= MOST) {
        all[count - 1] = -1;
        shmem_sync(start, 1, pes, work);
        shmem_broadcast64(all, mine, count, 0, start, 1, pes, work);
        CHECK(all[count - 1] == (me == 0 ? -1 : 1000 * start + count - 1)); /* the root's stays as it is */
        if (count == MOST) break;
    }
    shmem_fcollect64(all, mine, 1, start, 1, pes, work);
    for (int pe = 0; pe < pes; ++pe) CHECK(all[pe] == 1000 * (start + 2 * pe));
    shmem_collect64(all, mine, me, start, 1, pes, work);
    CHECK(pes < 2 || all[0] == 1000 * (start + 2));
    shmem_alltoall64(all, mine, 1, start, 1, pes, work);
    for (int pe = 0; pe < pes; ++pe) CHECK(all[pe] == 1000 * (start + 2 * pe) + me);
    CHECK(work[0] == SHMEM_SYNC_VALUE);
}

static void* sum_with_own_work_array(void* thread) {
    static long values[2], scratch[2][SHMEM_REDUCE_MIN_WRKDATA_SIZE], arrays[2][SHMEM_SYNC_SIZE];
    const long own = (long)thread % 2;
    for (int i = 0; i < 50; ++i) {
        values[own] = own + i;
        shmem_long_sum_to_all(&values[own], &values[own], 1, 0, 0, ranks, scratch[own], arrays[own]);
        CHECK(values[own] == ranks * (own + i));
    }
    return NULL;
}

static void one_set_in_two_threads(void) { in_two_threads(sum_with_own_work_array); }

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"heap_gives_back", heap_gives_back},
        {"heap", heap},
        {"heap_runs_out", heap_runs_out},
        {"pointers", pointers},
        {"teams", teams},
        {"exchanges", exchanges},
        {"reductions", reductions},
        {"active_sets", active_sets},
        {"one_set_in_two_threads", one_set_in_two_threads},
    };
    return RUN_SHMEM_CASES(cases);
}
