/* Linked into a subject: interrupts its system calls from start to end, as a profiler's timer would. */
#include <signal.h>
#include <stddef.h>
#include <time.h>

static void ignore(int signal) { (void)signal; }

__attribute__((constructor)) static void start_timer(void) {
    timer_t timer;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = ignore}, NULL);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 200000}, {0, 200000}}, NULL);
}
