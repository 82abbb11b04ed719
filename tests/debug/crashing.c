/* crashing HOW [RANK]: crashes in that rank, or in all, while the others sleep. It does not use the runtime.
 * The scenarios find lines by their comments. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int* volatile nowhere;
static void (*volatile no_function)(void);
static volatile int depth;

static inline __attribute__((always_inline)) void store(void) { *nowhere = 1; /* bad store */ }

__attribute__((noinline)) static void* compute(void* unused) {
    store(); /* call of store */
    return unused;
}

__attribute__((noinline)) static void descend(void) {
    if (++depth > 0) descend(); /* recursion */
    --depth;
}

static void leave(int signal) { _exit(signal == SIGSEGV ? 7 : 1); }

int main(int argc, char** argv) {
    const char* rank = getenv("YASMIN_RANK");
    if (argc > 2 && rank && strcmp(argv[2], rank) != 0) return sleep(600) > 0;
    const char* how = argv[1];
    pthread_t thread;
    if (strcmp(how, "abort") == 0) abort();
    if (strcmp(how, "call") == 0) no_function(); /* bad call */
    if (strcmp(how, "overflow") == 0) descend();
    if (strcmp(how, "handled") == 0) signal(SIGSEGV, leave);
    if (strcmp(how, "thread") == 0 && pthread_create(&thread, NULL, compute, NULL) == 0) pause();
    compute(NULL); /* call of compute */
    return 0;
}
