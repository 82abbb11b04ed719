/* Times OpenSHMEM calls. It keeps to OpenSHMEM 1.4, so that it also builds against Open MPI's.
 *
 *   one_sided [floors] [pair] [sizes] [collectives] [threads]     with no argument, it only starts and ends
 */
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

enum { KIB = 1 << 10, MIB = 1 << 20, LARGEST = 64 * MIB, TABLE = 1 << 20, BATCH_US = 3000, ROUNDS = 11 };

static int me, pes;
static long *words, *table; /* `words` are used 16 apart, so that no two share a cache line */
static char *source, *dest;
static size_t size;
static long (*work_arrays)[SHMEM_SYNC_SIZE + SHMEM_REDUCE_MIN_WRKDATA_SIZE];

static long *message, *counter, *lock, *long_enough;
static long repeats;
static void (*timed)(long);

static void run_batch(void) {
    timed(repeats);
    shmem_barrier_all();
}

/* Makes batches of `work` long enough to hide their barrier. */
static void choose_repeats(void (*work)(long)) {
    timed = work;
    repeats = 1;
    run_batch(); /* connections open on first use */
    for (long enough = 0; !enough; repeats *= 2 - enough) {
        const double time = median_time(1, run_batch);
        for (int pe = 0; me == 0 && pe < pes; ++pe) shmem_long_p(long_enough, time > BATCH_US, pe);
        shmem_barrier_all();
        enough = *long_enough;
        shmem_barrier_all();
    }
}

/* Reports the median time of `work`, of which each repeat counts as `steps`. If there is a floor, it is timed
 * before each batch, and NAME_floors is the median of the ratios. */
static void report_median(const char* name, void (*work)(long), int steps, double (*time_floor)(void)) {
    double times[ROUNDS], ratios[ROUNDS];
    const int rounds = time_floor ? ROUNDS : ROUNDS / 2;
    choose_repeats(work);
    for (int i = 0; i < rounds; ++i) {
        const double unit = time_floor ? time_floor() : 1;
        shmem_barrier_all();
        times[i] = median_time(1, run_batch) / (double)(repeats * steps);
        ratios[i] = times[i] / unit;
    }
    if (me != 0) return;
    report(name, median_of(times, rounds));
    char longer[64];
    snprintf(longer, sizeof longer, "%s_floors", name);
    if (time_floor) report(longer, median_of(ratios, rounds));
}

static void report_sized(const char* name, void (*work)(long)) {
    char sized[32];
    snprintf(sized, sizeof sized, "%s_%zu", name, size);
    report_median(sized, work, 1, NULL);
}

/* Successive active-set calls need different work arrays. */
static long* work_array(void) {
    static unsigned turn;
    return work_arrays[++turn % 16];
}

static void ping_pong(long count) {
    static long turn;
    for (long i = 0; i < count; ++i) {
        ++turn;
        if (me == 0) shmem_long_p(message, turn, 1);
        shmem_long_wait_until(message, SHMEM_CMP_EQ, turn);
        if (me == 1) shmem_long_p(message, turn, 0);
    }
}

#define IN_FIRST_PE(name, call)                             \
    static void name(long count) {                          \
        for (long i = 0; me == 0 && i < count; ++i) (call); \
    }
#define IN_ALL(name, call)                       \
    static void name(long count) {               \
        for (long i = 0; i < count; ++i) (call); \
    }

IN_FIRST_PE(put_words, shmem_long_p(counter, i, 1))
IN_FIRST_PE(add_words, shmem_long_atomic_add(counter, 1, 1))
IN_FIRST_PE(get_words, shmem_long_g(counter, 1))
IN_FIRST_PE(fetch_and_add, shmem_long_atomic_fetch_add(counter, 1, 1))
IN_FIRST_PE(put_blocks, (shmem_putmem(dest, source, size, 1), shmem_quiet()))
IN_FIRST_PE(get_blocks, shmem_getmem(dest, source, size, 1))
IN_ALL(barriers, shmem_barrier_all())
IN_ALL(sums, shmem_long_sum_to_all((long*)dest, (long*)source, size / 8, 0, 0, pes, table, work_array()))
IN_ALL(broadcasts,
       (shmem_broadcast64(dest, source, size / 8, 0, 0, 0, pes, work_array()), shmem_barrier_all()))
IN_ALL(gathers, shmem_fcollect64(dest, source, size / 8, 0, 0, pes, work_array()))
IN_ALL(exchanges, shmem_alltoall64(dest, source, size / 8, 0, 0, pes, work_array()))

static void locked_increments(long count) {
    for (long i = 0; i < count; ++i) {
        shmem_set_lock(lock);
        shmem_long_p(counter, shmem_long_g(counter, 0) + 1, 0);
        shmem_clear_lock(lock);
    }
}

static void random_updates(long count) {
    static unsigned long state;
    for (long i = 0; i < count; ++i) {
        state = state * 6364136223846793005U + 2 * me + 1;
        shmem_ulong_atomic_xor((unsigned long*)table + (state >> 44), state, (unsigned)(state >> 20) % pes);
    }
}

static void share(char* bytes) {
    if (me == 0) shmem_putmem(dest, bytes, 128, 1);
    shmem_barrier_all();
    if (me == 1) memcpy(bytes, dest, 128);
}

static void copy_a_mib(void) { memcpy(*(char* volatile*)&dest, source, me == 0 ? MIB : 0); }
static double time_memcpy(void) { return median_time(31, copy_a_mib); }

static double (*small_floor)(void), (*large_floor)(void);

static void floors(void) {
    if (shmem_ptr(words, 1 - me)) {
        report_core_latency(me, shmem_ptr(words + 128, 0));
        small_floor = time_core_latency, large_floor = time_memcpy;
    } else {
        report_network_floors(me, share);
        small_floor = time_tcp_latency, large_floor = time_raw_mib;
    }
}

static void pair(void) {
    report_median("ping_pong", ping_pong, 2, small_floor);
    report_median("barrier", barriers, 1, small_floor);
    if (small_floor == time_tcp_latency) report_median("barrier_beside_swap", barriers, 1, time_swap);
    size = 8;
    report_median("sum", sums, 1, small_floor);
    report_median("lock", locked_increments, pes, small_floor);
    report_median("get", get_words, 1, small_floor);
    report_median("fetch_add", fetch_and_add, 1, small_floor);
    report_median("put", put_words, 1, NULL);
    report_median("add", add_words, 1, NULL);
    size = MIB;
    report_median("put_mib", put_blocks, 1, large_floor);
}

static void sizes(void) {
    static const size_t all[] = {8, 128, 2 * KIB, 16 * KIB, 32 * KIB, 256 * KIB, 4 * MIB, LARGEST};
    for (size_t i = 0; i < sizeof all / sizeof *all; ++i) {
        size = all[i];
        report_sized("put", put_blocks);
        report_sized("get", get_blocks);
    }
}

static void collectives(void) {
    report_median("barrier", barriers, 1, NULL);
    report_median("update", random_updates, pes, NULL);
    for (size = 8; size <= 128 * KIB; size *= 128) {
        report_sized("sum", sums);
        report_sized("broadcast", broadcasts);
        report_sized("fcollect", gathers);
        report_sized("alltoall", exchanges);
    }
}

static long stream_length;

struct Sender {
    shmem_ctx_t context;
    long* word;
};

static void* send_stream(void* argument) {
    const struct Sender own = *(struct Sender*)argument;
    for (long i = 0; i < stream_length; ++i) shmem_ctx_long_p(own.context, own.word, i, 1);
    shmem_ctx_quiet(own.context);
    return NULL;
}

static struct Sender senders[2];

static void one_stream(void) { send_stream(&senders[0]); }

static void two_streams(void) {
    pthread_t other;
    pthread_create(&other, NULL, send_stream, &senders[1]);
    one_stream();
    pthread_join(other, NULL);
}

/* Reports millions of puts a second, and how long a quiet takes beside another context's 64 MiB. */
static void threads(void) {
    if (me != 0) return;
    shmem_ctx_t contexts[3];
    for (int i = 0; i < 3; ++i) shmem_ctx_create(i < 2 ? SHMEM_CTX_SERIALIZED : 0, &contexts[i]);
    const int rounds = 5;
    stream_length = shmem_ptr(words, 1) ? 1 << 24 : 1 << 20;
    for (int i = 0; i < 2; ++i) senders[i] = (struct Sender){contexts[i], table + i * KIB};
    report("one_thread", (double)stream_length / median_time(rounds, one_stream));
    report("own_contexts", 2 * (double)stream_length / median_time(rounds, two_streams));
    senders[0].context = senders[1].context = contexts[2];
    report("one_context", 2 * (double)stream_length / median_time(rounds, two_streams));

    const double start = now();
    shmem_ctx_putmem_nbi(contexts[0], dest, source, LARGEST, 1);
    const double started = now();
    shmem_ctx_long_p(contexts[1], counter, 1, 1);
    shmem_ctx_quiet(contexts[1]);
    report("quiet_beside_bulk", now() - started);
    shmem_ctx_quiet(contexts[0]);
    report("bulk", now() - start);
    for (int i = 0; i < 3; ++i) shmem_ctx_destroy(contexts[i]);
}

static void allocate(size_t bytes) {
    words = shmem_calloc(256, sizeof(long));
    message = words, counter = words + 16, lock = words + 32, long_enough = words + 48;
    work_arrays = shmem_malloc(16 * sizeof *work_arrays);
    table = shmem_calloc(TABLE, sizeof(long));
    source = shmem_align(4 * KIB, bytes);
    dest = shmem_align(4 * KIB, bytes);
    if (!source || !dest) shmem_global_exit(1);
    for (size_t i = 0; i < 16 * sizeof *work_arrays / sizeof(long); ++i)
        ((long*)work_arrays)[i] = SHMEM_SYNC_VALUE;
    memset(table, 0, TABLE * sizeof(long));
    memset(source, 1, bytes);
    memset(dest, 1, bytes);
    shmem_barrier_all();
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } parts[] = {{"floors", floors},
                 {"pair", pair},
                 {"sizes", sizes},
                 {"collectives", collectives},
                 {"threads", threads}};
    const int threaded = strcmp(argv[argc - 1], "threads") == 0;
    int level;
    shmem_init_thread(threaded ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE, &level);
    me = shmem_my_pe();
    pes = shmem_n_pes();
    if (argc > 1) allocate(threaded || strcmp(argv[argc - 1], "sizes") == 0 ? LARGEST : pes * MIB);
    for (int word = 1; word < argc; ++word) {
        for (size_t i = 0; i < sizeof parts / sizeof *parts; ++i) {
            if (strcmp(argv[word], parts[i].name) == 0) parts[i].run();
        }
        shmem_barrier_all();
    }
    fflush(stdout);
    shmem_finalize();
    return 0;
}
