/* Ends its job in the way that its argument names. The last PE is the one that does it. */
#include "pes.h"

static long word, lock, work[SHMEM_SYNC_SIZE];
static const long constant = 1;
static const char* chosen;

static int is(const char* name) { return strcmp(chosen, name) == 0; }

static void* leave_a_context_behind(void* unused) {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    shmem_atomic_inc(context, &word, 0);
    return unused;
}

static shmem_ctx_t destroyed_context(void) {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(0, &context) == 0);
    shmem_ctx_destroy(context);
    return context;
}

static void use_destroyed_team(void) {
    shmem_team_t team;
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, ranks, NULL, 0, &team) == 0);
    shmem_team_destroy(team);
    shmem_team_sync(team);
}

static void misbehave(long* block) {
    long on_stack = 0;
    if (is("stack")) shmem_long_p(&on_stack, 1, 0);
    if (is("malloc")) shmem_getmem(&on_stack, malloc(8), 8, 0);
    if (is("overrun")) shmem_int_iput((int*)&word, (int*)block, 1 << 28, 1, 2, 0);
    if (is("constant")) shmem_long_put((long*)&constant, &word, 1, 0);
    if (is("high_pe")) shmem_long_atomic_fetch_add(&word, 1, ranks);
    if (is("low_pe")) shmem_ctx_long_g(SHMEM_CTX_DEFAULT, &word, -1);
    if (is("misaligned")) shmem_long_atomic_inc((long*)((char*)block + 1), 0);
    if (is("context")) shmem_ctx_long_p(SHMEM_CTX_INVALID, &word, 1, 0);
    if (is("stale_context")) shmem_ctx_long_p(destroyed_context(), &word, 1, rank);
    if (is("stale_fence")) shmem_ctx_fence(destroyed_context());
    if (is("comparison")) shmem_long_wait_until(&word, 99, 0);
    if (is("reduce")) shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &on_stack, &word, 1);
    if (is("set")) shmem_barrier(0, 1, ranks, work);
    if (is("free")) shmem_free(block + 1);
    if (is("unlock")) shmem_clear_lock(block);
    if (is("disagree")) shmem_malloc(8);
    if (is("exit_7") || is("exit_0")) {
        printf("last words"); /* still in its buffer */
        shmem_global_exit(is("exit_7") ? 7 : 0);
    }
}

int main(int argc, char** argv) {
    chosen = argv[argc - 1];
    if (is("early")) shmem_long_p(&word, 1, 0);
    start_pes(0);
    rank = _my_pe();
    ranks = _num_pes();
    long* block = shmem_calloc(2, sizeof(long));
    if (is("contexts")) {
        pthread_t threads[12];
        for (int i = 0; i < 12; ++i)
            CHECK(pthread_create(&threads[i], NULL, leave_a_context_behind, NULL) == 0);
        for (int i = 0; i < 12; ++i) pthread_join(threads[i], NULL);
        if (rank == 0) shmem_wait_until(&word, SHMEM_CMP_EQ, 12 * ranks);
        return 0; /* with no shmem_finalize either */
    }
    if (is("stale_team")) use_destroyed_team();
    if (is("free_twice")) shmem_free(block), shmem_free(block);
    if (is("sizes")) shmem_malloc(rank == 0 ? 8 : 16);
    if (is("roots")) shmem_long_broadcast(SHMEM_TEAM_WORLD, block, &word, 1, rank == 0);
    if (is("late")) shmem_finalize();
    if (rank == ranks - 1 && !is("late")) shmem_set_lock(&lock);
    shmem_barrier_all();
    if (rank == ranks - 1) misbehave(block);
    if (rank == 0 && !is("disagree")) shmem_set_lock(&lock);
    shmem_barrier_all();
    return 99;
}
