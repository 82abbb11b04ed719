/* Groups and collectives. Needs two ranks or more. */
#include <stdint.h>

#include "subject.h"

static const size_t kCounts[] = {0, 1, 5, 700, 5000, 70001};

static int64_t value_of(int member, size_t i) { return (int64_t)(i % 1009) * 1000 + member; }

static void check_collectives(sci_group_p group) {
    const int own = sci_get_rank(group), size = sci_get_groupsize(group);
    for (size_t turn = 0; turn < sizeof kCounts / sizeof *kCounts; ++turn) {
        const size_t count = kCounts[turn], bytes = count * sizeof(int64_t);
        int64_t *mine = malloc(bytes + 1), *all = malloc(bytes * size + 1);
        for (size_t i = 0; i < count; ++i) mine[i] = value_of(own, i);

        MUST(sci_allgather(group, mine, bytes, all));
        for (size_t i = 0; i < count * size; ++i) CHECK(all[i] == value_of((int)(i / count), i % count));

        MUST(sci_reduce(group, mine, all, count, SCI_INT64, SCI_SUM));
        for (size_t i = 0; i < count; ++i) CHECK(all[i] == size * value_of(0, i) + size * (size - 1) / 2);
        MUST(sci_reduce(group, all, all, count, SCI_INT64, SCI_MAX));
        for (size_t i = 0; i < count; ++i) CHECK(all[i] == size * value_of(0, i) + size * (size - 1) / 2);

        const int root = (int)(turn * 3 + 1) % size;
        MUST(sci_broadcast(group, mine, bytes, root));
        for (size_t i = 0; i < count; ++i) CHECK(mine[i] == value_of(root, i));
        free(mine);
        free(all);
    }
}

static void collectives(void) {
    check_collectives(sci_world());
    double sum = 0.1 / (rank + 3), sums[ranks];
    MUST(sci_reduce(sci_world(), &sum, &sum, 1, SCI_DOUBLE, SCI_SUM));
    MUST(sci_allgather(sci_world(), &sum, sizeof sum, sums));
    for (int i = 0; i < ranks; ++i) CHECK(sums[i] == sum);
}

static void subgroups(void) {
    sci_group_p half, reversed, listed;
    MUST(sci_group_split(sci_world(), rank % 2, rank, &half));
    CHECK(sci_get_rank(half) == rank / 2 && sci_get_groupsize(half) == (ranks + 1 - rank % 2) / 2);
    MUST(sci_group_split(sci_world(), 0, -rank, &reversed));
    MUST(sci_group_create(sci_world(), 2, (int[]){ranks - 1, 0}, &listed));
    CHECK(rank == 0 || rank == ranks - 1 ? sci_get_rank(listed) == (rank == 0) : listed == NULL);

    int result;
    CHECK(sci_group_compare(half, half, &result) == 0 && result == SCI_GROUP_IDENTICAL);
    CHECK(sci_group_compare(reversed, sci_world(), &result) == 0 && result == SCI_GROUP_SIMILAR);
    CHECK(sci_group_compare(half, sci_world(), &result) == 0 && result == SCI_GROUP_UNEQUAL);
    CHECK(sci_group_translate(reversed, 0, sci_world(), &result) == 0 && result == ranks - 1);
    CHECK(sci_group_translate(sci_world(), 1 - rank % 2, half, &result) == 0 && result == -1);
    check_collectives(half);
    check_collectives(reversed);
    MUST(sci_group_free(reversed));

    /* Both halves are at work at once, quite possibly at the same addresses. */
    struct {
        sci_mutex_t mutex;
        int* blocks[];
    } * table;
    sci_distr_seg_p segment;
    sci_heap_p heap;
    const int size = sci_get_groupsize(half), own = sci_get_rank(half);
    MUST(sci_create_block_seg(half, (void**)&table, size + 1, 8, SCI_COHERENT, &segment));
    MUST(sci_group_heap_create(half, 0, SCI_COHERENT, &heap));
    MUST(sci_mutex_lock(&table->mutex));
    *(table->blocks[own] = sci_group_heap_malloc(heap, own + 1, sizeof(int))) = rank;
    MUST(sci_mutex_unlock(&table->mutex));
    MUST(sci_barrier(half));
    for (int i = 0; i < size; ++i) CHECK(*table->blocks[i] == 2 * i + rank % 2);
    sci_set_errors(SCI_ERRORS_RETURN);
    CHECK(sci_group_free(half) == SCI_ERR_STATE);
    MUST(sci_group_heap_destroy(heap));
    MUST(sci_destroy_distr_seg(segment));
    MUST(sci_group_free(half));
}

static void disagreement(void) {
    static int64_t values[50000];
    sci_group_p world = sci_world(), group;
    void* base;
    sci_distr_seg_p segment;
    sci_set_errors(SCI_ERRORS_RETURN);
    for (int odd_rank = 0; odd_rank < ranks; odd_rank += ranks - 1) {
        const int odd = rank == odd_rank;
        CHECK((odd ? sci_barrier(world) : sci_broadcast(world, values, 8, 0)) == SCI_ERR_MISMATCH);
        CHECK(sci_broadcast(world, values, 8, odd) == SCI_ERR_MISMATCH);
        CHECK(strstr(sci_last_error(), "sci_broadcast(root=0)") && strstr(sci_last_error(), "(root=1)"));
        CHECK(sci_broadcast(world, values, odd ? sizeof values : 8, 0) == SCI_ERR_MISMATCH);
        CHECK(sci_broadcast(world, odd ? NULL : values, 8, 0) == SCI_ERR_MISMATCH);
        CHECK(sci_reduce(world, values, values, odd ? 1 : 50000, SCI_INT64, SCI_SUM) == SCI_ERR_MISMATCH);
        CHECK(sci_reduce(world, values, values, 1, SCI_INT64, odd ? SCI_SUM : SCI_MAX) == SCI_ERR_MISMATCH);
        CHECK(sci_allgather(world, values, odd ? 8 : 1000, values + 1000) == SCI_ERR_MISMATCH);
        CHECK(sci_create_block_seg(world, &base, 100 + odd, 8, SCI_COHERENT, &segment) == SCI_ERR_MISMATCH);
        CHECK(sci_group_create(world, 1, &odd, &group) == SCI_ERR_MISMATCH);
    }
    CHECK(sci_reduce(world, values, values, 1, SCI_DOUBLE, SCI_XOR) == SCI_ERR_ARGUMENT);
    CHECK(sci_group_create(world, 2, (int[]){0, 0}, &group) == SCI_ERR_ARGUMENT);
    CHECK(sci_create_block_seg(world, &base, 8, 8, 99, &segment) == SCI_ERR_ARGUMENT);
    CHECK(sci_group_free(world) == SCI_ERR_ARGUMENT && sci_barrier(NULL) == SCI_ERR_ARGUMENT);
    check_collectives(world);
}

static void loop_counter(void) {
    enum { INDICES = 999 };
    sci_counter_p counter;
    MUST(sci_counter_create(sci_world(), &counter));
    for (int pass = 0; pass < 2; ++pass) {
        int32_t claimed[INDICES] = {0};
        for (int64_t first; (first = sci_counter_next(counter, 3)) < INDICES;) {
            for (int i = 0; i < 3; ++i) ++claimed[first + i];
        }
        MUST(sci_reduce(sci_world(), claimed, claimed, INDICES, SCI_INT32, SCI_SUM));
        for (int i = 0; i < INDICES; ++i) CHECK(claimed[i] == 1);
        MUST(sci_counter_reset(counter));
    }
    MUST(sci_counter_destroy(counter));
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"collectives", collectives},
                                        {"subgroups", subgroups},
                                        {"disagreement", disagreement},
                                        {"counter", loop_counter}};
    return RUN_CASES(cases);
}
