/* What the subjects of this folder share. */
#pragma once

#include <shmem.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "../runtime/subject.h"

struct State {
    sci_mutex_t first, second;
    sci_rwlock_t rwlock;
    sci_cond_t changed;
    pthread_mutex_t foreign;
    int is_set;
};

static inline struct State* new_state(void) { return shared(sizeof(struct State), SCI_COHERENT); }
static inline int is_last(void) { return rank == ranks - 1; }

static inline pthread_t start(void* (*body)(void*), void* argument) {
    pthread_t thread;
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, 32 << 10); /* the detector runs on it */
    CHECK(pthread_create(&thread, &options, body, argument) == 0);
    pthread_attr_destroy(&options);
    return thread;
}

static inline void set_timer(void (*handler)(int), struct itimerval times) {
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &times, NULL) == 0);
}
