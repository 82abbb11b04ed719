/* Mistakes with locks and waits. The last rank is at fault, where only one is. */
#include "state.h"

static void relock(void) {
    struct State* all = new_state();
    enum { MANY = 20000 }; /* the record of the first lock must outlast these */
    sci_mutex_t* others = shared(sizeof *others * MANY * ranks, SCI_COHERENT);
    if (!is_last()) return;
    MUST(sci_mutex_lock(&all->first));
    for (int i = rank * MANY; i < ranks * MANY; ++i) {
        MUST(sci_mutex_lock(&others[i]));
        MUST(sci_mutex_unlock(&others[i]));
    }
    MUST(sci_mutex_lock(&all->first)); /* second time */
}

static void opposite_orders(void) {
    struct State* all = new_state();
    if (rank < 2) MUST(sci_mutex_lock(rank ? &all->first : &all->second));
    barrier();
    if (rank < 2) MUST(sci_mutex_lock(rank ? &all->second : &all->first));
}

static void left_locked(void) {
    struct State* all = new_state();
    if (is_last()) MUST(sci_mutex_lock(&all->first));
    barrier();
    if (is_last()) exit(0);
    MUST(sci_mutex_lock(&all->first));
}

static void behind_readers(void) {
    struct State* all = new_state();
    if (!is_last()) MUST(sci_rwlock_rdlock(&all->rwlock));
    barrier();
    if (is_last()) MUST(sci_rwlock_wrlock(&all->rwlock));
}

static void lost_signal(void) {
    struct State* all = new_state();
    if (is_last()) MUST(sci_cond_broadcast(&all->changed));
    barrier();
    MUST(sci_mutex_lock(&all->first));
    for (;;) MUST(sci_cond_wait(&all->changed, &all->first));
}

static void crossed_groups(void) {
    sci_group_p pair;
    MUST(sci_group_create(sci_world(), 2, (int[]){0, ranks - 1}, &pair));
    if (is_last()) MUST(sci_barrier(pair));
}

static sci_mutex_t own_locks[2];
static pthread_barrier_t both_hold;

static void* take_first(void* unused) {
    MUST(sci_mutex_lock(&own_locks[0]));
    return unused;
}

static void* take_both(void* lock) {
    MUST(sci_mutex_lock(lock));
    pthread_barrier_wait(&both_hold);
    MUST(sci_mutex_lock(&own_locks[lock == own_locks]));
    return NULL;
}

static void joined_threads(void) {
    if (!is_last()) return;
    pthread_barrier_init(&both_hold, NULL, 2);
    start(take_both, &own_locks[0]);
    pthread_join(start(take_both, &own_locks[1]), NULL);
}

/* It goes on in a thread that outlives the first. */
static void ended_thread(void) {
    if (!is_last()) return;
    start(take_first, NULL);
    start(take_first, NULL);
    pthread_exit(NULL);
}

static void after_openmp(void) {
    int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
    ++threads;
    CHECK(threads > 0);
    relock();
}

static void ignore(int signal) { (void)signal; }

static void ticking(void) {
    set_timer(ignore, (struct itimerval){{0, 20000}, {0, 20000}});
    relock();
}

static void missing_put(void) {
    static long flag, lock;
    shmem_init();
    if (is_last()) shmem_set_lock(&lock);
    shmem_barrier_all();
    shmem_long_p(&flag, 1, (rank + 1) % ranks);
    is_last() ? shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 2) : shmem_set_lock(&lock);
}

static void after_child(void) {
    static long flag;
    shmem_init();
    if (fork() == 0) _exit(0);
    shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}

static void with_bytes(uint64_t bytes) {
    struct State* all = new_state();
    if (!is_last()) return;
    all->first.opaque = bytes;
    MUST(sci_mutex_lock(&all->first));
}

static void not_zeroed(void) { with_bytes(0xa5a5a5a5a5a5a5a5); }
static void looks_held(void) { with_bytes(1); }

static void unlocks_others(void) {
    struct State* all = new_state();
    if (rank == 0) MUST(sci_mutex_lock(&all->first));
    barrier();
    if (is_last()) sci_mutex_unlock(&all->first);
}

static void waits_unlocked(void) {
    struct State* all = new_state();
    if (rank == 0) MUST(sci_mutex_lock(&all->first));
    barrier();
    if (is_last()) sci_cond_wait(&all->changed, &all->first);
}

static void private_lock(void) {
    take_first(NULL);
    MUST(sci_mutex_unlock(&own_locks[0]));
}

static void pthread_mutex(void) {
    struct State* all = new_state();
    if (rank == 0) pthread_mutex_lock(&all->foreign);
    barrier();
    if (is_last()) pthread_mutex_lock(&all->foreign);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"relock", relock},
                                        {"opposite_orders", opposite_orders},
                                        {"left_locked", left_locked},
                                        {"behind_readers", behind_readers},
                                        {"lost_signal", lost_signal},
                                        {"crossed_groups", crossed_groups},
                                        {"joined_threads", joined_threads},
                                        {"ended_thread", ended_thread},
                                        {"after_openmp", after_openmp},
                                        {"ticking", ticking},
                                        {"missing_put", missing_put},
                                        {"after_child", after_child},
                                        {"not_zeroed", not_zeroed},
                                        {"looks_held", looks_held},
                                        {"unlocks_others", unlocks_others},
                                        {"waits_unlocked", waits_unlocked},
                                        {"private_lock", private_lock},
                                        {"pthread_mutex", pthread_mutex}};
    return RUN_CASES(cases);
}
