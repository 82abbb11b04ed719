/* One thread of a rank is stopped, as by a debugger, while its others run on. For ranks 0 and 1 on one host
 * and rank 2 on another, with the mprotect back end.
 *
 * Rank 1's threads keep reading one page and writing another. Rank 0 stops one of them, and does not let it
 * go before rank 2 has taken both pages away. No count may be lost. */
#include <dirent.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "../runtime/subject.h"

enum { ROUNDS = 3, MOVES = 20 };

struct Words {
    _Alignas(PAGE) atomic_long count;
    _Alignas(PAGE) atomic_long round;
    _Alignas(PAGE) atomic_long done;
};

static struct Words* words;
static atomic_long counted;
static pid_t stopped_helper;
static long helpers_signal;

static void count_once(void) {
    ++words->count;
    ++counted;
}

static void* count(void* unused) {
    for (; !words->done; sched_yield()) {
        if (words->round >= 0) count_once();
    }
    return unused;
}

static void* count_in_thread(void* unused) {
    count_once();
    return unused;
}

static int count_in_c11_thread(void* unused) { return count_in_thread(unused) ? 0 : 7; }

static void count_in_two_threads(void) {
    pthread_t second;
    CHECK(pthread_create(&second, NULL, count, NULL) == 0);
    count(NULL);
    pthread_join(second, NULL);
}

static void count_in_new_threads(void) {
    while (!words->done) {
        pthread_t thread;
        thrd_t c11_thread;
        int result = 0;
        count_once();
        CHECK(pthread_create(&thread, NULL, count_in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
        CHECK(thrd_create(&c11_thread, count_in_c11_thread, NULL) == thrd_success);
        CHECK(thrd_join(c11_thread, &result) == thrd_success && result == 7);
    }
}

static pid_t helper_of(pid_t process) {
    char path[300];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR* const threads = opendir(path);
    pid_t helper = 0;
    for (const struct dirent* thread; !helper && (thread = readdir(threads));) {
        char name[32] = "";
        snprintf(path, sizeof path, "/proc/%d/task/%s/comm", process, thread->d_name);
        FILE* const file = fopen(path, "r");
        if (!file) continue;
        if (fgets(name, sizeof name, file) && strcmp(name, "yasmin-pages\n") == 0)
            helper = atoi(thread->d_name);
        fclose(file);
    }
    closedir(threads);
    return helper;
}

/* Returns the signal that the thread was about to take, or 0. */
static long await_stop(pid_t thread) {
    int status = 0;
    CHECK(waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status));
    return (WSTOPSIG(status) & 0x7f) == SIGTRAP ? 0 : WSTOPSIG(status);
}

static long stop(pid_t thread) {
    CHECK(ptrace(PTRACE_SEIZE, thread, 0L, (long)PTRACE_O_TRACESYSGOOD) == 0);
    CHECK(ptrace(PTRACE_INTERRUPT, thread, 0L, 0L) == 0);
    return await_stop(thread);
}

static long stop_helper(pid_t process, pid_t* thread) {
    while (!(*thread = helper_of(process))) sched_yield();
    return stop(*thread);
}

/* Stops the first thread at the last moment: the kernel will carry out the call whatever happens meanwhile.
 */
static long stop_at_call(pid_t process, pid_t* thread,
                         int (*is_wanted)(uint64_t call, const uint64_t* arguments)) {
    struct __ptrace_syscall_info call = {0};
    for (long signal = stop(*thread = process);
         call.op != PTRACE_SYSCALL_INFO_ENTRY || !is_wanted(call.entry.nr, call.entry.args);) {
        CHECK(ptrace(PTRACE_SYSCALL, process, 0L, signal) == 0);
        signal = await_stop(process);
        CHECK(ptrace(PTRACE_GET_SYSCALL_INFO, process, sizeof call, &call) > 0);
    }
    return 0;
}

static int gains_page(uint64_t call, const uint64_t* arguments) {
    return call == SYS_mprotect && arguments[0] == (uintptr_t)&words->count && arguments[2] & PROT_WRITE;
}

static int starts_thread(uint64_t call, const uint64_t* arguments) {
    (void)arguments;
    return call == SYS_clone || call == SYS_clone3;
}

static long stop_gaining_page(pid_t process, pid_t* thread) {
    return stop_at_call(process, thread, gains_page);
}

/* The helper is stopped too, so that the server has to signal. */
static long stop_starting_thread(pid_t process, pid_t* thread) {
    stop_at_call(process, thread, starts_thread);
    helpers_signal = stop_helper(process, &stopped_helper);
    return 0;
}

static void resume(pid_t thread, long signal) {
    if (stopped_helper) { /* the new thread gets a head start on all that were signalled */
        CHECK(ptrace(PTRACE_SYSCALL, thread, 0L, signal) == 0);
        signal = await_stop(thread);
        usleep(5000);
        CHECK(ptrace(PTRACE_DETACH, stopped_helper, 0L, helpers_signal) == 0);
    }
    CHECK(ptrace(PTRACE_DETACH, thread, 0L, signal) == 0);
}

/* While the thread is stopped, ranks 0 and 2 count in turn, the latter last. If it `contends`, it also keeps
 * rank 1 faulting before. */
static void run(void (*work)(void), long (*stop_one)(pid_t process, pid_t* thread), int contends) {
    words = shared(sizeof *words, SCI_COHERENT);
    counted = 0;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pid_t victim = getpid(), thread = 0;
    MUST(sci_broadcast(sci_world(), &victim, sizeof victim, 1));
    sci_group_p others;
    MUST(sci_group_create(sci_world(), 2, (int[]){0, 2}, &others));
    if (rank == 1) work();
    for (long round = 1; others && round <= ROUNDS; ++round) {
        const long signal = rank == 0 ? stop_one(victim, &thread) : 0;
        if (rank == 0) words->round = round;
        for (; rank == 2 && words->round != round; usleep(200)) {
            if (contends) count_once();
        }
        for (int move = 0; move < MOVES; ++move) {
            if (move % 2 == rank / 2) count_once();
            MUST(sci_barrier(others));
        }
        if (rank == 0) resume(thread, signal);
    }
    if (rank == 0) words->done = 1;
    long all = counted;
    MUST(sci_reduce(sci_world(), &all, &all, 1, SCI_INT64, SCI_SUM));
    CHECK(words->count == all);
}

static void helper(void) { run(count_in_two_threads, stop_helper, 0); }
static void granting(void) { run(count_in_two_threads, stop_gaining_page, 1); }
static void starting(void) { run(count_in_new_threads, stop_starting_thread, 0); }

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"helper", helper}, {"granting", granting}, {"starting", starting}};
    return RUN_CASES(cases);
}
