/* Symmetric global and static variables. It is built in several ways. */
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pes.h"

long initialised = 41;
static long zeroed, set_early;
static char vast[128 * MIB];
static const long constant[] = {5, 6};
static const char* const relocated[] = {"text"};

static void reach_each_kind(void) {
    CHECK(initialised == 41 && set_early == 7 && vast[sizeof vast / 2] == 9);
    shmem_barrier_all();
    shmem_atomic_add(&initialised, rank, next_pe());
    shmem_p(&zeroed, rank + 1, next_pe());
    shmem_p(&vast[sizeof vast - 1], 3, next_pe());
    shmem_barrier_all();
    CHECK(initialised == 41 + previous_pe() && zeroed == previous_pe() + 1 && vast[sizeof vast - 1] == 3);
    CHECK(shmem_g(&set_early, next_pe()) == 7 && shmem_g(&constant[1], next_pe()) == 6);
    CHECK(shmem_addr_accessible(relocated, next_pe()));
}

static void fork_a_child(void) {
    int go[2], status = -1;
    char byte = 0;
    CHECK(pipe(go) == 0);
    set_early = 1;
    const pid_t child = fork();
    if (child == 0) {
        const int unchanged = read(go[0], &byte, 1) == 1 && set_early == 1 && vast[sizeof vast / 2] == 9;
        set_early = 3, vast[0] = 3;
        if (fork() == 0) _exit(set_early != 3);
        _exit(!unchanged || wait(&status) < 0 || status != 0);
    }
    set_early = 2;
    CHECK(write(go[1], &byte, 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    shmem_barrier_all();
    CHECK(set_early == 2 && vast[0] == 0 && shmem_g(&set_early, next_pe()) == 2);
}

static void unused_zeroes_take_no_memory(void) {
    unsigned char present[64];
    char* start = vast + MIB - (uintptr_t)vast % PAGE;
    CHECK(mincore(start, sizeof present * PAGE, present) == 0);
    for (size_t page = 0; page < sizeof present; ++page) CHECK(!(present[page] & 1));
}

static volatile long counted, stop_counting;
static long counted_privately, slept_out;

static void* count(void* unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    long times = 0;
    for (; !stop_counting; ++times) ++counted;
    counted_privately = times;
    return unused;
}

static void* sleep_until_told(void* pipe_end) {
    slept_out = poll(&(struct pollfd){*(int*)pipe_end, POLLIN, 0}, 1, -1) == 1;
    return NULL;
}

static pthread_t counter, sleeper;
static int alarm_clock[2];

static void start_threads(void) {
    memset(vast + 2 * MIB, 1, 8 * MIB); /* so that moving the variables takes a while */
    CHECK(pipe(alarm_clock) == 0);
    pthread_create(&sleeper, NULL, sleep_until_told, alarm_clock);
    pthread_create(&counter, NULL, count, NULL);
    while (!counted) sched_yield();
}

static void threads_notice_nothing_of_shmem_init(void) {
    stop_counting = 1;
    CHECK(write(alarm_clock[1], "", 1) == 1);
    pthread_join(counter, NULL);
    pthread_join(sleeper, NULL);
    CHECK(counted == counted_privately && slept_out && wait(NULL) < 0);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"threads_notice_nothing_of_shmem_init", threads_notice_nothing_of_shmem_init},
        {"reach_each_kind", reach_each_kind},
        {"fork_a_child", fork_a_child},
        {"unused_zeroes_take_no_memory", unused_zeroes_take_no_memory},
    };
    set_early = 7;
    vast[sizeof vast / 2] = 9;
    start_threads();
    const int status = RUN_SHMEM_CASES(cases);
    CHECK(vast[sizeof vast / 2] == 9); /* they outlive shmem_finalize */
    return status;
}
