/* Correct programs in which all ranks but the last wait for that one, longer than it takes to find a
 * deadlock. */
#include <semaphore.h>
#include <sys/wait.h>

#include "state.h"

enum { LONG = 2 }; /* seconds */

static struct State* all;
static long flag;

static void computes(void) {
    for (const double end = now() + LONG; is_last() && now() < end;) sched_yield();
}

static void sleeps(void) {
    if (is_last()) sleep(LONG);
}

static void* wait_for_signal(void* unused) {
    MUST(sci_mutex_lock(&all->first));
    while (!all->is_set) MUST(sci_cond_wait(&all->changed, &all->first));
    MUST(sci_mutex_unlock(&all->first));
    return unused;
}

static void signal_all(void) {
    MUST(sci_mutex_lock(&all->first));
    all->is_set = 1;
    MUST(sci_cond_broadcast(&all->changed));
    MUST(sci_mutex_unlock(&all->first));
}

static void* signal_late(void* unused) {
    sleep(LONG);
    signal_all();
    return unused;
}

static void joins_sleeper(void) {
    all = new_state();
    const pthread_t waiter = start(wait_for_signal, NULL);
    if (is_last()) pthread_join(start(signal_late, NULL), NULL);
    pthread_join(waiter, NULL);
}

static void openmp_worker_sleeps(void) {
    all = new_state();
#pragma omp parallel sections num_threads(3)
    {
#pragma omp section
        if (is_last()) signal_late(NULL);
#pragma omp section
        wait_for_signal(NULL);
    }
}

static void has_deadlines(void) {
    all = new_state();
    if (rank == 0) MUST(sci_mutex_lock(&all->first));
    barrier();
    if (is_last()) CHECK(sci_mutex_timedlock(&all->first, LONG) == SCI_ERR_TIMEOUT);
}

/* A child continues it, while its other threads may be in a wait. */
static void is_stopped(void) {
    all = new_state();
    if (is_last()) {
        char command[64];
        snprintf(command, sizeof command, "sleep 0.4; kill -STOP %d; sleep %d; kill -CONT %d", getpid(), LONG,
                 getpid());
        FILE* child = popen(command, "r");
        wait_for_signal(NULL);
        pclose(child);
    } else if (rank == 0) {
        usleep(600000);
        signal_all();
    }
}

static void set_flag(int signal) { __atomic_store_n(&flag, signal, __ATOMIC_RELEASE); }

static void count_ticks(int signal) {
    static int ticks;
    if (++ticks == 10 * LONG) set_flag(signal);
}

static void timer_sets_flag(void) {
    shmem_init();
    if (is_last()) {
        set_timer(count_ticks, (struct itimerval){{0, 100000}, {0, 100000}});
        shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
    }
    shmem_finalize();
}

static void unlock_first(int signal) {
    (void)signal;
    sci_mutex_unlock(&all->first); /* NOLINT(bugprone-signal-handler): it interrupts only a sleep */
}

static void timer_unlocks(void) {
    all = new_state();
    if (!is_last()) return;
    MUST(sci_mutex_lock(&all->first));
    timer_t timer;
    signal(SIGALRM, unlock_first);
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {LONG}}, NULL) == 0);
    MUST(sci_mutex_lock(&all->first));
}

static void signal_from_handler(int signal) {
    (void)signal;
    signal_all(); /* it interrupts only a sleep */
}

static void child_signals(void) {
    all = new_state();
    if (is_last()) {
        CHECK(sigaction(SIGCHLD, &(struct sigaction){.sa_handler = signal_from_handler}, NULL) == 0);
        if (fork() == 0) _exit((int)sleep(LONG));
    }
    wait_for_signal(NULL);
}

static sem_t posted;

static void post(int signal) {
    (void)signal;
    sem_post(&posted);
}

static void waits_for_semaphore(void) {
    all = new_state();
    const pthread_t waiter = start(wait_for_signal, NULL);
    if (is_last()) {
        sem_init(&posted, 0, 0);
        set_timer(post, (struct itimerval){.it_value = {LONG}});
        while (sem_wait(&posted) != 0) continue;
        signal_all();
    }
    pthread_join(waiter, NULL);
}

/* The file "cut" appears once ranks 1 and 2 cannot reach each other. */
static void await_cut(const char* ready) {
    barrier();
    if (rank != 1) return;
    fclose(fopen(ready, "w"));
    while (access("cut", F_OK) != 0) usleep(10000);
}

static void put_is_held_up(void) {
    static long other;
    shmem_init();
    shmem_long_p(&other, 1, 2);
    await_cut("put-ready");
    if (rank == 1) shmem_long_p(&flag, 1, 2);
    if (rank > 0) shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
    if (rank == 2) shmem_long_p(&flag, 1, 1);
    shmem_finalize();
}

static void token_is_held_up(void) {
    sci_mutex_t* at_last =
        (sci_mutex_t*)((char*)shared(ranks * (size_t)PAGE, SCI_COHERENT) + (ranks - 1L) * PAGE);
    await_cut("token-ready");
    if (rank == 1) MUST(sci_mutex_lock(at_last));
}

static void linger(void) { sleep(1); }

/* A thread that is never woken does not mind that the library has gone. */
static void leaves_a_waiter(void) {
    all = new_state();
    start(wait_for_signal, NULL);
    usleep(rank * 200000 + 100000);
    atexit(linger);
}

static void* use_private_lock(void* unused) {
    static sci_mutex_t lock;
    MUST(sci_mutex_lock(&lock));
    MUST(sci_mutex_unlock(&lock));
    return unused;
}

static void threads_share_private_lock(void) { in_two_threads(use_private_lock); }

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"computes", computes},
                                        {"sleeps", sleeps},
                                        {"joins_sleeper", joins_sleeper},
                                        {"openmp_worker_sleeps", openmp_worker_sleeps},
                                        {"has_deadlines", has_deadlines},
                                        {"is_stopped", is_stopped},
                                        {"timer_sets_flag", timer_sets_flag},
                                        {"timer_unlocks", timer_unlocks},
                                        {"child_signals", child_signals},
                                        {"waits_for_semaphore", waits_for_semaphore},
                                        {"put_is_held_up", put_is_held_up},
                                        {"token_is_held_up", token_is_held_up},
                                        {"leaves_a_waiter", leaves_a_waiter},
                                        {"threads_share_private_lock", threads_share_private_lock}};
    return RUN_CASES(cases);
}
