/* A timer's handler counts in a coherent page that all ranks want, in the midst of the library's calls. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "subject.h"

enum { TICKS = 1500 }; /* for each rank */

static atomic_long* ticks;
static atomic_long own_ticks;

/* The handler sets it anew, so the program gets on however long a page fault takes. */
static void set_timer(void) { setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 150}, NULL); }

static void on_tick(int signal) {
    (void)signal;
    const int saved = errno;
    ++*ticks;
    if (++own_ticks < TICKS) set_timer();
    errno = saved;
}

/* Returns how many calls all ranks made. */
static int64_t call_under_timer(void (*call)(void)) {
    ticks = shared(sizeof *ticks, SCI_COHERENT);
    own_ticks = 0;
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL) == 0);
    set_timer();
    int64_t calls = 0;
    for (; own_ticks < TICKS; ++calls) call();
    MUST(sci_reduce(sci_world(), &calls, &calls, 1, SCI_INT64, SCI_SUM));
    CHECK(*ticks == (long)ranks * TICKS);
    return calls;
}

static struct {
    sci_mutex_t mutex;
    long count;
} * guarded;

static void count_under_lock(void) {
    int result;
    do result = sci_mutex_timedlock(&guarded->mutex, 1e-6); /* in and out of the lock's queue */
    while (result == SCI_ERR_TIMEOUT);
    MUST(result);
    ++guarded->count;
    MUST(sci_mutex_unlock(&guarded->mutex));
}

static void locks(void) {
    guarded = shared(sizeof *guarded, SCI_COHERENT);
    const int64_t calls = call_under_timer(count_under_lock);
    CHECK(guarded->count == calls);
}

/* Rank 0 and the other hosts' ranks meet in rank 0's part. */
static void allocate(void) {
    void* block = sci_heap_malloc(0, MIB / 8);
    CHECK(block);
    sci_heap_free(block);
}

static void heap(void) {
    MUST(sci_heap_create(MIB));
    call_under_timer(allocate);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"locks", locks}, {"heap", heap}};
    return RUN_CASES(cases);
}
