/* Each thread has a timer, whose handler touches coherent memory in the midst of whatever the thread does. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "job.h"

static struct Ticks {
    _Atomic uint64_t total;
    char apart[PAGE];
    volatile uint64_t of_thread[MOST_THREADS];
} * ticks;

static struct itimerspec delay;
static uint64_t own_ticks[MOST_THREADS];
static _Thread_local timer_t own_timer;
static _Thread_local int own_number;

/* It sets the timer anew as it ends, so the thread gets on however long a page fault takes. */
static void on_tick(int signal) {
    (void)signal;
    const int saved = errno;
    uint64_t* own = &own_ticks[own_number];
    EXPECT(ticks->of_thread[own_number], *own);
    CHECK(ticks->total++ >= *own);
    ticks->of_thread[own_number] = ++*own;
    timer_settime(own_timer, 0, &delay, NULL);
    errno = saved;
}

static void create(void) {
    ticks = new_segment(sizeof *ticks, SCI_COHERENT);
    memset(own_ticks, 0, sizeof own_ticks);
    delay.it_value.tv_nsec = 1000 * (long)ONE_OF(&common, 1000, 3000, 10000);
    const struct sigaction action = {.sa_handler = on_tick, .sa_flags = one_in(&common, 2) ? SA_RESTART : 0};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
}

static void start(struct Thread* thread) {
    own_number = thread->number;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = gettid();
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &own_timer) == 0);
    CHECK(raise(SIGALRM) == 0);
}

static void stop(struct Thread* thread) {
    (void)thread;
    CHECK(timer_delete(own_timer) == 0);
}

static void check(void) {
    sum_over_ranks(own_ticks, threads);
    uint64_t total = 0;
    for (int i = 0; i < threads; ++i) {
        EXPECT(ticks->of_thread[i], own_ticks[i]);
        total += own_ticks[i];
    }
    EXPECT(ticks->total, total);
}

const struct Workload timer = {"timer", create, .start = start, .stop = stop, .check = check};
