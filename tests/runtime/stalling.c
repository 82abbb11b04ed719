/* One process is stopped, as by a debugger, and is resumed only when the others have done what they should be
 * able to do without it. So a failure is a hang, and no timing is judged. */
#include <stdatomic.h>

#include "processes.h"

/* ---- A stopped rank. The first two ranks share a host, and the others have one each. ---- */

enum { STOPPED, NEIGHBOUR, RIVAL, PARTNER, ROLES };
enum { STOPS = 500, EXCHANGES = 2 };

static struct {
    atomic_int done;
    _Alignas(PAGE) sci_mutex_t contested;
    _Alignas(PAGE) sci_mutex_t other;
    _Alignas(PAGE) volatile int turn;
} * all;

/* The neighbour and the partner pass a page and a lock to and fro. */
static void exchange(int stop) {
    for (int i = stop * EXCHANGES; i < (stop + 1) * EXCHANGES; ++i) {
        const int own = 2 * i + (rank == NEIGHBOUR);
        while (all->turn != own) usleep(20);
        MUST(sci_mutex_lock(&all->other));
        CHECK(all->turn++ == own);
        MUST(sci_mutex_unlock(&all->other));
    }
}

static timer_t stop_timer;
static int stops_left;

/* A timer's SIGSTOP comes at any instruction. Another process's would mostly find the rank off its processor.
 */
static void stop_soon(int unused) {
    (void)unused;
    if (stops_left-- > 0)
        timer_settime(stop_timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000}, NULL);
}

static void keep_stopping(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGSTOP};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &stop_timer) == 0);
    stops_left = STOPS;
    signal(SIGCONT, stop_soon);
    stop_soon(0);
}

/* The rank is stopped at many points of `call`, while its rival makes that call from another host. */
static void stop_inside(void (*call)(void)) {
    CHECK(ranks == ROLES);
    all = shared(sizeof *all, SCI_COHERENT);
    pid_t process = getpid();
    if (rank == NEIGHBOUR) MUST(sci_mutex_lock(&all->contested));
    MUST(sci_broadcast(sci_world(), &process, sizeof process, STOPPED));
    barrier();
    if (rank == STOPPED) keep_stopping();
    if (rank == STOPPED || rank == RIVAL) {
        while (!all->done) call();
        return;
    }
    for (int stop = 0; stop < STOPS; ++stop) {
        if (rank == NEIGHBOUR) await_stop(process);
        exchange(stop);
        if (rank == NEIGHBOUR) resume_process(process);
    }
    if (rank == NEIGHBOUR) all->done = 1;
}

static void allocate(void) {
    void* block = sci_heap_malloc(STOPPED, MIB / 8);
    CHECK(block);
    sci_heap_free(block);
}

static void fail_to_lock(void) {
    CHECK(rank == RIVAL ? sci_mutex_trylock(&all->contested) == SCI_ERR_BUSY
                        : sci_mutex_timedlock(&all->contested, 1e-6) == SCI_ERR_TIMEOUT);
}

static void rank_in_allocator(void) {
    MUST(sci_heap_create(MIB));
    stop_inside(allocate);
}

static void rank_in_lock(void) { stop_inside(fail_to_lock); }

/* ---- A stopped server: rank 0's, which is home to the locks. Rank 1 is on another host. ---- */

static const double TIMEOUT = 0.01;

struct Locks {
    sci_mutex_t mutex;
    _Alignas(PAGE) sci_rwlock_t to_read;
    _Alignas(PAGE) sci_rwlock_t to_write;
    _Alignas(PAGE) sci_cond_t condition;
};

static struct Locks* locks_at(int home, int kind) {
    CHECK(ranks == 2);
    size_t sizes[2] = {0};
    sizes[home] = sizeof(struct Locks);
    void* base;
    sci_distr_seg_p segment;
    MUST(sci_create_distr_seg_as(sci_world(), &base, sizes, kind, &segment));
    return base;
}

/* Barriers go from rank to rank, so they need no server. */
static void while_server_is_stopped(void (*wait)(struct Locks*), struct Locks* locks) {
    const pid_t server = own_server();
    barrier();
    if (rank == 0) stop_process(server);
    barrier();
    if (rank == 1) wait(locks);
    barrier();
    if (rank == 0) resume_process(server);
}

static void time_out_on_locks(struct Locks* locks) {
    CHECK(sci_mutex_timedlock(&locks->mutex, TIMEOUT) == SCI_ERR_TIMEOUT);
    CHECK(sci_rwlock_timedrdlock(&locks->to_read, TIMEOUT) == SCI_ERR_TIMEOUT);
    CHECK(sci_rwlock_timedwrlock(&locks->to_write, TIMEOUT) == SCI_ERR_TIMEOUT);
}

static void server_and_timed_locks(void) {
    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; ++kind) {
        struct Locks* locks = locks_at(0, kind);
        while_server_is_stopped(time_out_on_locks, locks);
        /* The answers that come late leave nothing locked. */
        MUST(sci_mutex_lock(&locks->mutex));
        MUST(sci_rwlock_wrlock(&locks->to_read));
        MUST(sci_rwlock_wrlock(&locks->to_write));
        MUST(sci_rwlock_unlock(&locks->to_write));
        MUST(sci_rwlock_unlock(&locks->to_read));
        MUST(sci_mutex_unlock(&locks->mutex));
    }
}

static sci_mutex_t* near_mutex; /* at home with rank 1, which must be able to take it again */

static void time_out_on_condition(struct Locks* locks) {
    MUST(sci_mutex_lock(near_mutex));
    int result;
    do result = sci_cond_timedwait(&locks->condition, near_mutex, TIMEOUT);
    while (result == SCI_OK);
    CHECK(result == SCI_ERR_TIMEOUT);
    MUST(sci_mutex_unlock(near_mutex));
}

static void server_and_timed_waits(void) {
    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; ++kind) {
        struct Locks* locks = locks_at(0, kind);
        volatile int* signalled = shared(sizeof *signalled, SCI_COHERENT);
        near_mutex = &locks_at(1, kind)->mutex;
        while_server_is_stopped(time_out_on_condition, locks);
        /* The wait that is over takes no signal from the next. */
        if (rank == 1) MUST(sci_mutex_lock(near_mutex));
        barrier();
        if (rank == 0) {
            MUST(sci_mutex_lock(near_mutex));
            *signalled = 1;
            MUST(sci_cond_signal(&locks->condition));
        }
        while (!*signalled) MUST(sci_cond_wait(&locks->condition, near_mutex));
        MUST(sci_mutex_unlock(near_mutex));
    }
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"rank_in_allocator", rank_in_allocator},
                                        {"rank_in_lock", rank_in_lock},
                                        {"server_and_timed_locks", server_and_timed_locks},
                                        {"server_and_timed_waits", server_and_timed_waits}};
    return RUN_CASES(cases);
}
