/* pthread_cancel. As with pthreads, only a wait on a condition variable is a cancellation point. */
#include <stdbool.h>
#include <unistd.h>

#include "subject.h"

enum { ROUNDS = 20, SHARE = 8 * PAGE };

static struct Shared {
    sci_mutex_t mutex;
    sci_rwlock_t rwlock;
    sci_cond_t condition;
    long count, written;
} * all;

static void (*work)(int round);
static int rounds_done;

static pthread_t start_thread(void* (*body)(void*), void* argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static void* join_thread(pthread_t thread) {
    void* result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* The request is pending throughout, so the first cancellation point acts on it. */
static void* work_while_cancelled(void* unused) {
    CHECK(pthread_cancel(pthread_self()) == 0);
    for (rounds_done = 0; rounds_done < ROUNDS; ++rounds_done) work(rounds_done);
    pthread_testcancel();
    return unused;
}

static void check_not_cancelled_in(void (*calls)(int)) {
    work = calls;
    CHECK(join_thread(start_thread(work_while_cancelled, NULL)) == PTHREAD_CANCELED);
    CHECK(rounds_done == ROUNDS);
    barrier();
}

static void use_locks(int round) {
    if (round % 3 == 0) MUST(sci_mutex_lock(&all->mutex));
    while (round % 3 == 1 && sci_mutex_timedlock(&all->mutex, 1e-3) != SCI_OK) sched_yield();
    while (round % 3 == 2 && sci_mutex_trylock(&all->mutex) != SCI_OK) sched_yield();
    ++all->count;
    MUST(sci_cond_signal(&all->condition));
    MUST(sci_mutex_unlock(&all->mutex));
    MUST(round % 2 ? sci_rwlock_wrlock(&all->rwlock) : sci_rwlock_rdlock(&all->rwlock));
    if (round % 2) ++all->written;
    MUST(sci_rwlock_unlock(&all->rwlock));
}

static void locks(void) {
    all = shared(sizeof *all, SCI_COHERENT);
    check_not_cancelled_in(use_locks);
    CHECK(all->count == (long)ranks * ROUNDS && all->written == all->count / 2);
}

static void use_heap(int round) {
    char* block = sci_heap_calloc(rank + round / 2, 1, round % 2 ? 40 : MIB / 8);
    CHECK(block && block[39] == 0);
    block[39] = 1;
    sci_heap_free(block);
}

static void heap(void) {
    MUST(sci_heap_create(MIB));
    check_not_cancelled_in(use_heap);
}

static char* far_share; /* at home with the rank before this one */

static void use_copies(int round) {
    static char sent[SHARE], received[SHARE];
    const size_t size = round % 2 ? 8 : SHARE;
    memset(sent, round + 1, size);
    sci_memcpy(far_share, sent, size);
    MUST(sci_flush());
    MUST(sci_memcpy_nb(received, far_share, size));
    MUST(sci_flush());
    CHECK(memcmp(sent, received, size) == 0);
    CHECK(sci_atomic_swap32(far_share, 0) == 0x01010101U * (round + 1));
}

static void copies(void) {
    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; ++kind) {
        far_share = (char*)shared(ranks * (size_t)SHARE, kind) + (rank + ranks - 1) % ranks * SHARE;
        check_not_cancelled_in(use_copies);
    }
}

/* One thread's wait. All but `timed` is under the mutex. */
struct Wait {
    bool timed, begun, over, main_thread_inside, cleaned_up;
};

static void clean_up(void* argument) {
    struct Wait* wait = argument;
    CHECK(!wait->main_thread_inside && sci_mutex_trylock(&all->mutex) == SCI_ERR_BUSY);
    wait->cleaned_up = true;
    MUST(sci_mutex_unlock(&all->mutex));
}

static void* wait_until_over(void* argument) {
    struct Wait* wait = argument;
    MUST(sci_mutex_lock(&all->mutex));
    pthread_cleanup_push(clean_up, wait);
    for (wait->begun = true; !wait->over;) {
        MUST(wait->timed ? sci_cond_timedwait(&all->condition, &all->mutex, 1000)
                         : sci_cond_wait(&all->condition, &all->mutex));
    }
    pthread_cleanup_pop(1);
    return NULL;
}

/* Returns with the mutex held, and the new thread in its wait. */
static pthread_t start_waiter(struct Wait* wait) {
    const pthread_t thread = start_thread(wait_until_over, wait);
    for (;; usleep(100)) {
        MUST(sci_mutex_lock(&all->mutex));
        if (wait->begun) return thread;
        MUST(sci_mutex_unlock(&all->mutex));
    }
}

static void cancel_waiter(bool timed) {
    struct Wait cancelled = {timed}, signalled = {timed};
    pthread_t thread = start_waiter(&cancelled);
    cancelled.main_thread_inside = true;
    CHECK(pthread_cancel(thread) == 0);
    usleep(5000); /* time for a handler that would run without the mutex */
    cancelled.main_thread_inside = false;
    MUST(sci_mutex_unlock(&all->mutex));
    CHECK(join_thread(thread) == PTHREAD_CANCELED && cancelled.cleaned_up);

    /* The thread that has gone takes no signal from the next. */
    thread = start_waiter(&signalled);
    signalled.over = true;
    MUST(sci_cond_signal(&all->condition));
    MUST(sci_mutex_unlock(&all->mutex));
    CHECK(join_thread(thread) == NULL);
}

/* The request to cancel comes just as the wait ends by itself. It must not act inside the locking that
 * follows. */
static void cancel_waking_waiters(void) {
    enum { WAITERS = 4, TRIES = 150 };
    for (int round = 0; round < TRIES; ++round) {
        struct Wait waits[WAITERS] = {0};
        pthread_t threads[WAITERS];
        for (int i = 0; i < WAITERS; ++i) {
            threads[i] = start_waiter(&waits[i]);
            MUST(sci_mutex_unlock(&all->mutex));
        }
        MUST(sci_cond_broadcast(&all->condition));
        usleep(round % 10 * 20);
        for (int i = 0; i < WAITERS; ++i) CHECK(pthread_cancel(threads[i]) == 0);
        for (int i = 0; i < WAITERS; ++i)
            CHECK(join_thread(threads[i]) == PTHREAD_CANCELED && waits[i].cleaned_up);
    }
}

/* All ranks share the mutex, so that taking it again needs the network. */
static void waking(void) {
    all = shared(PAGE, SCI_COHERENT);
    cancel_waking_waiters();
}

/* Each rank has a mutex and a condition variable of its own, at home with the next rank. */
static void condition(void) {
    all = (void*)((char*)shared(ranks * (size_t)PAGE, SCI_COHERENT) + (rank + 1) % ranks * PAGE);
    cancel_waiter(false);
    cancel_waiter(true);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"locks", locks}, {"heap", heap}, {"copies", copies}, {"condition", condition}, {"waking", waking}};
    return RUN_CASES(cases);
}
