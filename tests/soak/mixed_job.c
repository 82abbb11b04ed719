/* mixed_job [leak]: rounds of everything that the runtime offers, each checking its own results.
 *
 * Rank 0 reads a number of seconds from each line of its input. The job then works for that long, at a pace
 * that leaves most of the time to others, and every rank says that it is idle. Between rounds nothing is left
 * over, so whatever grows is a leak. "leak" plants one of memory and one of descriptors, in rank 1. */
#include <fcntl.h>
#include <shmem.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "../runtime/subject.h"

enum { KINDS = 3, MOST_RANKS = 64, WORDS = 24 * PAGE / 8, BLOCKS = 8, FEWEST_ROUNDS = 3, PAUSE_FACTOR = 5 };

/* Lives as long as the job. */
struct SharedState {
    sci_mutex_t mutex;
    sci_cond_t turn_passed;
    sci_rwlock_t rwlock;
    long turn, guarded, twins[2];
    atomic_long unguarded;
    uint64_t* blocks[MOST_RANKS][BLOCKS];
};

static struct SharedState* state;
static uint64_t* lasting[KINDS];
static long round_number;
static long symmetric_count;

/* The same in every rank. */
static uint64_t common_random(uint64_t salt) {
    uint64_t bits = (salt + 1) * 0x9e3779b97f4a7c15U + round_number * 0xd1342543de82ef95U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 29;
}

/* The members write runs of `stride` words in turn, and each reads all. */
static void share_words(sci_group_p group, uint64_t* words, size_t count, int kind) {
    const size_t member = sci_get_rank(group), members = sci_get_groupsize(group);
    const size_t stride = common_random(kind) % 2 ? 1500 : kind == SCI_RELEASE ? 1 : 300;
    static uint64_t copy[WORDS];
    for (size_t i = 0; i < count; ++i) copy[i] = common_random(i);
    for (size_t first = member * stride; first < count; first += members * stride) {
        const size_t bytes = (count - first < stride ? count - first : stride) * sizeof *words;
        (kind == SCI_EXPLICIT ? sci_memcpy : memcpy)(words + first, copy + first, bytes);
    }
    MUST(sci_barrier(group));
    memset(copy, 0, sizeof copy);
    (kind == SCI_EXPLICIT || common_random(7) % 2 ? sci_memcpy : memcpy)(copy, words, count * sizeof *words);
    for (size_t i = 0; i < count; ++i) CHECK(copy[i] == common_random(i));
    MUST(sci_barrier(group));
    sci_atomic_add64(words, 1);
    MUST(sci_barrier(group));
    CHECK(sci_atomic_load64(words) == common_random(0) + members);
    MUST(sci_barrier(group));
}

static void use_new_segment(sci_group_p group, int kind) {
    const size_t count = 1 + common_random(kind) % WORDS;
    uint64_t* words;
    sci_distr_seg_p segment;
    if (common_random(1) % 2) {
        MUST(sci_create_block_seg(group, (void**)&words, count, sizeof *words, kind, &segment));
    } else {
        MUST(sci_create_cyclic_seg(group, (void**)&words, count / 512 + 1, PAGE, kind, &segment));
    }
    share_words(group, words, count, kind);
    sci_mutex_t* mutex = (sci_mutex_t*)words + common_random(2) % count;
    if (sci_get_rank(group) == 0) sci_atomic_swap64(mutex, 0);
    MUST(sci_barrier(group));
    MUST(sci_mutex_lock(mutex));
    MUST(sci_mutex_unlock(mutex));
    MUST(sci_destroy_distr_seg(segment));
}

static void use_segments(void) {
    for (int kind = 0; kind < KINDS; ++kind) share_words(sci_world(), lasting[kind], WORDS, kind);
    use_new_segment(sci_world(), round_number % KINDS);
}

/* Each block is allocated by one rank, at home in a second and freed by a third. */
static void use_heap(void) {
    static const size_t lengths[BLOCKS] = {1, 2, 7, 30, 100, 600, 3000, 9000};
    for (int i = 0; i < BLOCKS; ++i) {
        uint64_t* block = state->blocks[rank][i] = sci_heap_malloc(rank + i, lengths[i] * sizeof *block);
        CHECK(block);
        block[0] = block[lengths[i] - 1] = common_random(rank * BLOCKS + i);
    }
    barrier();
    const int other = (rank + 1) % ranks;
    for (int i = 0; i < BLOCKS; ++i) {
        uint64_t* block = state->blocks[other][i];
        CHECK(block[0] == common_random(other * BLOCKS + i) && block[lengths[i] - 1] == block[0]);
        sci_heap_free(block);
    }
}

static void* count_in_thread(void* number) {
    MUST(sci_mutex_lock(&state->mutex));
    ++state->guarded;
    MUST(sci_mutex_unlock(&state->mutex));
    ++state->unguarded;
    const int writes = (long)number % 3 == round_number % 3;
    MUST(writes ? sci_rwlock_wrlock(&state->rwlock) : sci_rwlock_rdlock(&state->rwlock));
    CHECK(state->twins[0] == state->twins[1]);
    if (writes) state->twins[1] = ++state->twins[0];
    MUST(sci_rwlock_unlock(&state->rwlock));
    sci_heap_free(sci_heap_malloc(rank, 40)); /* a thread caches freed blocks until it ends */
    return NULL;
}

static void use_locks(void) {
    in_two_threads(count_in_thread);
    CHECK(state->guarded == 2 * ranks * (round_number + 1) && state->unguarded == state->guarded);
    MUST(sci_mutex_lock(&state->mutex));
    while (state->turn != round_number * ranks + rank) {
        const int result = rank % 2 ? sci_cond_wait(&state->turn_passed, &state->mutex)
                                    : sci_cond_timedwait(&state->turn_passed, &state->mutex, 0.0005);
        CHECK(result == SCI_OK || result == SCI_ERR_TIMEOUT);
    }
    ++state->turn;
    MUST(sci_cond_broadcast(&state->turn_passed));
    MUST(sci_mutex_unlock(&state->mutex));
}

static void use_collectives(sci_group_p group) {
    const int member = sci_get_rank(group), members = sci_get_groupsize(group);
    static uint64_t values[3000];
    const size_t count = common_random(3) % 2 ? 1 : sizeof values / sizeof *values;
    for (size_t i = 0; i < count; ++i) values[i] = common_random(i) + member;
    MUST(sci_broadcast(group, values, count * sizeof *values, members - 1));
    MUST(sci_reduce(group, values, values, count, SCI_UINT64, SCI_SUM));
    for (size_t i = 0; i < count; ++i) CHECK(values[i] == (common_random(i) + members - 1) * members);
    int all[MOST_RANKS];
    MUST(sci_allgather(group, &member, sizeof member, all));
    for (int i = 0; i < members; ++i) CHECK(all[i] == i);
}

static void use_group(void) {
    sci_group_p group;
    MUST(sci_group_split(sci_world(), (int)(common_random(rank) % 2), (int)(common_random(rank + 100) % 100),
                         &group));
    use_collectives(group);
    use_new_segment(group, (round_number + 1) % KINDS);

    sci_heap_p heap;
    MUST(sci_group_heap_create(group, MIB, (round_number + 2) % KINDS, &heap));
    uint64_t* word = sci_group_heap_calloc(heap, sci_get_rank(group) + 1, 1, sizeof *word);
    CHECK(word && sci_atomic_swap64(word, 5) == 0 && sci_atomic_load64(word) == 5);
    MUST(sci_group_heap_destroy(heap));

    sci_counter_p counter;
    MUST(sci_counter_create(group, &counter));
    int64_t claimed = 0;
    while (sci_counter_next(counter, 1) < 10) ++claimed;
    MUST(sci_reduce(group, &claimed, &claimed, 1, SCI_INT64, SCI_SUM));
    CHECK(claimed == 10);
    MUST(sci_counter_destroy(counter));
    MUST(sci_group_free(group));
}

static void use_one_sided_calls(void) {
    enum { LONGS = 5000 };
    static long mine[LONGS], lock;
    long* theirs = shmem_malloc(sizeof mine);
    shmem_team_t team;
    shmem_ctx_t context;
    CHECK(theirs);
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, ranks, NULL, 0, &team) == 0);
    CHECK(shmem_team_create_ctx(team, 0, &context) == 0);
    const int target = (rank + 1 + round_number % ranks) % ranks;
    for (int i = 0; i < LONGS; ++i) mine[i] = (long)common_random(i) ^ target;
    shmem_ctx_long_put_nbi(context, theirs + 50, mine + 50, LONGS - 50, target);
    for (int i = 0; i < 50; ++i) shmem_ctx_long_p(context, theirs + i, mine[i], target);
    for (int pe = 0; pe < ranks; ++pe) shmem_ctx_long_atomic_inc(context, &symmetric_count, pe);
    shmem_ctx_destroy(context);
    shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    CHECK(symmetric_count == ranks * (round_number + 1));
    shmem_long_get(mine, theirs, LONGS, (target + 1) % ranks);
    for (int i = 0; i < LONGS; ++i) CHECK(mine[i] == ((long)common_random(i) ^ (target + 1) % ranks));
    shmem_team_destroy(team);
    shmem_free(theirs);
}

static void leak(void) {
    static void** kept;
    void** block = malloc(MIB / 2);
    CHECK(block && open("/dev/null", O_RDONLY) >= 0);
    memset(block, 1, MIB / 2);
    *block = kept;
    kept = block;
}

static double from_rank_0(double value) {
    MUST(sci_broadcast(sci_world(), &value, sizeof value, 0));
    return value;
}

static void work_for(double seconds, int leaks) {
    const double end = now() + seconds;
    for (int done = 0; done < FEWEST_ROUNDS || from_rank_0(end - now()) > 0; ++done, ++round_number) {
        const clock_t start = clock();
        use_segments();
        use_heap();
        use_locks();
        use_collectives(sci_world());
        use_group();
        use_one_sided_calls();
        if (leaks) leak();
        printf("round %ld %0*d\n", round_number, (int)(round_number % 200) + 1, 0);
        const double used = from_rank_0((double)(clock() - start) / CLOCKS_PER_SEC) * ranks;
        if (seconds > 0) usleep((useconds_t)(used * PAUSE_FACTOR * 1e6));
    }
}

static double seconds_wanted(void) {
    char line[32];
    return from_rank_0(rank == 0 && fgets(line, sizeof line, stdin) ? strtod(line, NULL) : -1);
}

int main(int argc, char** argv) {
    join_job(&argc, &argv);
    shmem_init();
    CHECK(ranks <= MOST_RANKS);
    MUST(sci_heap_create(MIB));
    state = shared(sizeof *state, SCI_COHERENT);
    for (int kind = 0; kind < KINDS; ++kind) lasting[kind] = shared(WORDS * sizeof(uint64_t), kind);

    char host[64];
    CHECK(gethostname(host, sizeof host) == 0);
    for (double seconds; (seconds = seconds_wanted()) >= 0;) {
        work_for(seconds, argc > 1 && rank == 1);
        barrier();
        printf("idle %d %s\n", getpid(), host);
        fflush(stdout);
    }
    shmem_finalize();
    return sci_finalize();
}
