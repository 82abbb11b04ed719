/* Mutexes, reader/writer locks and condition variables. Needs two ranks or more. */
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "subject.h"

enum { ROUNDS = 150, SLOTS = 3 };

static struct Shared {
    sci_mutex_t mutex;
    sci_rwlock_t rwlock;
    sci_cond_t not_empty, not_full;
    long counter, queued, sum;
    char apart[PAGE];
    long copy;
    atomic_int inside, done;
} * all;

static void fresh(void) { all = shared(sizeof *all, SCI_COHERENT); }

static void* count_under_mutex(void* thread) {
    for (int i = 0; i < ROUNDS; ++i) {
        const long way = (i + (long)thread) % 8;
        if (way == 0) {
            while (sci_mutex_trylock(&all->mutex) == SCI_ERR_BUSY) usleep(100);
        } else if (way == 1) {
            while (sci_mutex_timedlock(&all->mutex, 100e-6) == SCI_ERR_TIMEOUT) {
            }
        } else {
            MUST(sci_mutex_lock(&all->mutex));
        }
        CHECK(all->copy == all->counter);
        all->copy = ++all->counter;
        MUST(sci_mutex_unlock(&all->mutex));
    }
    return NULL;
}

static void mutex(void) {
    fresh();
    in_two_threads(count_under_mutex);
    CHECK(all->counter == 2L * ranks * ROUNDS);
}

static void mutex_in_explicit_memory(void) {
    struct Shared* there = shared(sizeof *there, SCI_EXPLICIT);
    long value = 0;
    for (int i = 0; i < ROUNDS; ++i) {
        MUST(sci_mutex_lock(&there->mutex));
        sci_memcpy(&value, &there->copy, sizeof value);
        ++value;
        sci_memcpy(&there->copy, &value, sizeof value);
        MUST(sci_mutex_unlock(&there->mutex));
    }
    barrier();
    CHECK(*(long*)sci_memcpy(&value, &there->copy, sizeof value) == (long)ranks * ROUNDS);
}

static void* read_and_write(void* thread) {
    for (int i = 0; i < ROUNDS; ++i) {
        const int writes = (i + (long)thread) % 5 == 0;
        MUST(writes ? sci_rwlock_wrlock(&all->rwlock) : sci_rwlock_rdlock(&all->rwlock));
        CHECK(all->copy == all->counter);
        if (writes) all->copy = ++all->counter;
        MUST(sci_rwlock_unlock(&all->rwlock));
    }
    return NULL;
}

static void rwlock(void) {
    fresh();
    in_two_threads(read_and_write);
    CHECK(all->counter == 2L * ranks * ROUNDS / 5);
}

static void try_and_timed_forms(void) {
    fresh();
    sci_set_errors(SCI_ERRORS_RETURN);
    CHECK(sci_mutex_unlock(&all->mutex) == SCI_ERR_STATE);
    barrier();
    for (int holder = 0; holder < ranks; ++holder) {
        if (rank == holder) MUST(sci_mutex_trylock(&all->mutex));
        barrier();
        CHECK(sci_mutex_trylock(&all->mutex) == SCI_ERR_BUSY);
        barrier();
        if (rank == holder) MUST(sci_mutex_unlock(&all->mutex));
        barrier();
    }

    MUST(sci_rwlock_tryrdlock(&all->rwlock));
    barrier(); /* all ranks read at once */
    CHECK(sci_rwlock_trywrlock(&all->rwlock) == SCI_ERR_BUSY);
    barrier();
    CHECK(sci_rwlock_timedwrlock(&all->rwlock, 0.01) == SCI_ERR_TIMEOUT);
    barrier();
    MUST(sci_rwlock_unlock(&all->rwlock));
    if (rank == 0) MUST(sci_rwlock_wrlock(&all->rwlock));
    barrier();
    CHECK(sci_rwlock_tryrdlock(&all->rwlock) == SCI_ERR_BUSY);
    CHECK(sci_rwlock_timedrdlock(&all->rwlock, 0.01) == SCI_ERR_TIMEOUT);
    barrier();
    if (rank == 0) MUST(sci_rwlock_unlock(&all->rwlock));
    MUST(sci_rwlock_timedrdlock(&all->rwlock, 50));
    MUST(sci_rwlock_unlock(&all->rwlock));
}

/* Wherever the reader that holds the lock and the writer that gave up may be, others can read. */
static void timed_out_writer(void) {
    for (int holder = 0; holder < ranks; ++holder) {
        for (int writer = (holder + 1) % ranks; writer != holder; writer = (writer + 1) % ranks) {
            fresh();
            if (rank == holder) MUST(sci_rwlock_rdlock(&all->rwlock));
            barrier();
            if (rank == writer) CHECK(sci_rwlock_timedwrlock(&all->rwlock, 0.002) == SCI_ERR_TIMEOUT);
            barrier();
            if (rank != holder) MUST(sci_rwlock_timedrdlock(&all->rwlock, 30));
            barrier();
            MUST(sci_rwlock_unlock(&all->rwlock));
        }
    }
}

/* The readers overlap and never pause, so an unfair lock would keep the writer out for ever. */
static void no_starvation(void) {
    fresh();
    for (long seen = 0; seen < 10;) {
        MUST(rank == ranks - 1 ? sci_rwlock_wrlock(&all->rwlock) : sci_rwlock_rdlock(&all->rwlock));
        seen = rank == ranks - 1 ? ++all->counter : all->counter;
        usleep(500);
        MUST(sci_rwlock_unlock(&all->rwlock));
    }
}

static void* produce_or_consume(void* thread) {
    const int produces = ((long)thread + rank) % 2;
    for (int i = 1; i <= ROUNDS / 3; ++i) {
        MUST(sci_mutex_lock(&all->mutex));
        while (all->queued == (produces ? SLOTS : 0))
            MUST(sci_cond_wait(produces ? &all->not_full : &all->not_empty, &all->mutex));
        all->queued += produces ? 1 : -1;
        all->sum += all->queued >= 0 && all->queued <= SLOTS;
        MUST(sci_cond_signal(produces ? &all->not_empty : &all->not_full));
        MUST(sci_mutex_unlock(&all->mutex));
    }
    return NULL;
}

static void conditions(void) {
    fresh();
    in_two_threads(produce_or_consume);
    CHECK(all->queued == 0 && all->sum == 2L * ranks * (ROUNDS / 3));
    barrier();

    MUST(sci_mutex_lock(&all->mutex));
    CHECK(sci_cond_timedwait(&all->not_full, &all->mutex, 0.005) == SCI_ERR_TIMEOUT);
    if (++all->counter == ranks) MUST(sci_cond_broadcast(&all->not_empty));
    while (all->counter < ranks) MUST(sci_cond_wait(&all->not_empty, &all->mutex));
    MUST(sci_mutex_unlock(&all->mutex));
}

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void unused_locks_are_free(void) {
    enum { LOCKS = 10 * 1000 * 1000 };
    const long before = peak_kib();
    sci_mutex_t* locks = shared(LOCKS * sizeof *locks, SCI_COHERENT);
    for (int i = 0; i < LOCKS; i += LOCKS / 20) {
        MUST(sci_mutex_lock(&locks[i]));
        MUST(sci_mutex_unlock(&locks[i]));
    }
    CHECK(peak_kib() - before < 4096);
}

/* Tokens are prefetched for such a walk. No lock may be held twice, nor be refused while it is free. */
static void array_of_locks(void) {
    enum { LOCKS = 3000 };
    struct {
        sci_mutex_t mutex;
        long count;
    }* cells = shared(LOCKS * sizeof *cells, SCI_COHERENT);
    for (int i = 5; rank == 0 && i < LOCKS; i += 7) MUST(sci_mutex_lock(&cells[i].mutex));
    barrier();
    for (int i = 0; rank == ranks - 1 && i < LOCKS; ++i) {
        CHECK(sci_mutex_trylock(&cells[i].mutex) == (i % 7 == 5 ? SCI_ERR_BUSY : SCI_OK));
        if (i % 7 != 5) MUST(sci_mutex_unlock(&cells[i].mutex));
    }
    barrier();
    for (int i = 5; rank == 0 && i < LOCKS; i += 7) MUST(sci_mutex_unlock(&cells[i].mutex));
    for (int i = 0; i < LOCKS; i += 10) {
        MUST(sci_mutex_lock(&cells[i].mutex));
        ++cells[i].count;
        MUST(sci_mutex_unlock(&cells[i].mutex));
    }
    barrier();
    for (int i = 0; i < LOCKS; i += 10) CHECK(cells[i].count == ranks);
}

static void* count_atomically(void* thread) {
    for (int i = 0; i < 20 * ROUNDS; ++i) atomic_fetch_add(&all->inside, 1);
    for (int seen = 0; !atomic_compare_exchange_weak(&all->done, &seen, seen + (int)(long)thread);) {
    }
    return NULL;
}

/* Pages and tokens thrash, so each host waits for a turn at times, also while it holds a lock. */
static void scattered_increments(void) {
    enum { CELLS = 20000, LOCKS = 32, STEPS = 1500 };
    atomic_long* cells = shared(CELLS * sizeof *cells, SCI_COHERENT);
    sci_mutex_t* locks = shared(LOCKS * sizeof *locks, SCI_COHERENT);
    unsigned seed = rank;
    for (int step = 0; step < STEPS; ++step) {
        const int cell = rand_r(&seed) % (CELLS / 2);
        ++cells[2 * cell];
        MUST(sci_mutex_lock(&locks[cell % LOCKS]));
        cells[2 * cell + 1] = cells[2 * cell + 1] + 1;
        MUST(sci_mutex_unlock(&locks[cell % LOCKS]));
    }
    barrier();
    long sum = 0;
    for (int cell = 0; cell < CELLS; ++cell) sum += cells[cell];
    CHECK(sum == 2L * ranks * STEPS);
}

static void c11_atomics(void) {
    fresh();
    in_two_threads(count_atomically);
    CHECK(all->inside == 2 * ranks * 20 * ROUNDS && all->done == ranks * (2 * ranks - 1));
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"mutex", mutex},
                                        {"explicit", mutex_in_explicit_memory},
                                        {"rwlock", rwlock},
                                        {"try", try_and_timed_forms},
                                        {"timed_out_writer", timed_out_writer},
                                        {"fair", no_starvation},
                                        {"conditions", conditions},
                                        {"unused", unused_locks_are_free},
                                        {"array", array_of_locks},
                                        {"scattered", scattered_increments},
                                        {"atomics", c11_atomics}};
    return RUN_CASES(cases);
}
