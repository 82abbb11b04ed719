/* A program's own signals and mappings, beside shared memory that is at another host. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "absent.h"

static sigjmp_buf escape;
static char* volatile memory;
static volatile sig_atomic_t calls, read_well, was_blocked;
static void* volatile fault_address;
static int* volatile nowhere;

static int is_blocked(int signal) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, signal);
}

static void note(int signal) {
    ++calls;
    was_blocked = is_blocked(signal);
    read_well = has_pattern(memory, 100);
}

static void note_and_escape(int signal, siginfo_t* info, void* context) {
    (void)context;
    note(signal);
    fault_address = info->si_addr;
    siglongjmp(escape, 1);
}

static void handle(int signal, int flags) {
    struct sigaction action = {.sa_sigaction = note_and_escape, .sa_flags = SA_SIGINFO | flags};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(signal, &action, NULL) == 0);
    calls = 0;
}

static void check_caught(volatile char* address) {
    const int before = calls;
    CHECK(has_pattern(absent(3 * PAGE, 1), 3 * PAGE) && calls == before);
    memory = absent(100, 1);
    if (!sigsetjmp(escape, 1)) *address = 1;
    CHECK(calls == before + 1 && fault_address == address && read_well && was_blocked &&
          !is_blocked(SIGSEGV));
}

static void handlers(void) {
    handle(SIGSEGV, 0); /* before there is a segment */
    char* const read_only = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check_caught(read_only);
    check_caught((char*)nowhere);

    struct sigaction before;
    CHECK(sigaction(SIGSEGV, NULL, &before) == 0 && before.sa_sigaction == note_and_escape);
    handle(SIGSEGV, SA_RESETHAND);
    check_caught(read_only);
    CHECK(signal(SIGSEGV, note) == SIG_DFL);
    memory = absent(100, 1);
    CHECK(raise(SIGSEGV) == 0 && calls == 2 && read_well && signal(SIGSEGV, SIG_IGN) == note);
    CHECK(raise(SIGSEGV) == 0 && has_pattern(absent(100, 1), 100));

    handle(SIGBUS, 0);
    check_caught(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0));
}

static int descend(int depth) {
    volatile char frame[1000] = {1};
    return depth < 0 ? 0 : descend(depth + 1) + frame[depth % 1000];
}

static void* overflow_own_stack(void* unused) {
    static char spare[1 << 18];
    stack_t before;
    CHECK(sigaltstack(&(stack_t){spare, 0, sizeof spare}, &before) == 0);
    if (!sigsetjmp(escape, 1)) descend(0);
    sigaltstack(&before, NULL);
    return unused;
}

static void overflow(void) {
    memory = absent(100, 1);
    handle(SIGSEGV, SA_ONSTACK);
    pthread_t thread;
    pthread_create(&thread, NULL, overflow_own_stack, NULL);
    pthread_join(thread, NULL);
    CHECK(calls == 1 && read_well);
}

static atomic_int may_read;

static void* read_when_told(void* unused) {
    while (!may_read) sched_yield();
    CHECK(is_blocked(SIGSEGV) && has_pattern(memory, 100));
    return unused;
}

static void blocked(void) {
    sigset_t all, before;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_SETMASK, &all, &before) == 0);
    pthread_t thread;
    pthread_create(&thread, NULL, read_when_told, NULL);
    memory = absent(100, 1);
    may_read = 1;
    pthread_join(thread, NULL);
    CHECK(has_pattern(absent(100, 1), 100) && is_blocked(SIGSEGV) && is_blocked(SIGTERM));

    signal(SIGUSR1, note);
    raise(SIGUSR1);
    memory = absent(100, 1);
    read_well = 0;
    sigdelset(&all, SIGUSR1);
    CHECK(sigsuspend(&all) < 0 && read_well);

    sigdelset(&all, SIGSEGV);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    handle(SIGSEGV, 0);
    check_caught((char*)nowhere);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* A SIGSEGV that is sent while it is blocked waits. */
static void pending(void) {
    sigset_t segv, waiting;
    sigemptyset(&segv);
    sigaddset(&segv, SIGSEGV);
    memory = absent(100, 1);
    signal(SIGSEGV, note);
    calls = 0;
    CHECK(sigprocmask(SIG_BLOCK, &segv, NULL) == 0 && raise(SIGSEGV) == 0 && calls == 0);
    CHECK(sigpending(&waiting) == 0 && sigismember(&waiting, SIGSEGV));
    CHECK(sigprocmask(SIG_UNBLOCK, &segv, NULL) == 0 && calls == 1 && read_well);

    siginfo_t info;
    CHECK(sigprocmask(SIG_BLOCK, &segv, NULL) == 0 && kill(getpid(), SIGSEGV) == 0);
    CHECK(sigwaitinfo(&segv, &info) == SIGSEGV && info.si_signo == SIGSEGV && info.si_pid == getpid());
    CHECK(sigprocmask(SIG_UNBLOCK, &segv, NULL) == 0 && calls == 1);
}

static atomic_long* counts;
static atomic_long own_ticks;

static void tick(int signal) {
    (void)signal;
    ++counts[PAGE];
    ++own_ticks;
}

/* A handler that faults interrupts a thread that faults. Neither loses a count, nor its errno. */
static void interrupted(void) {
    counts = shared(2 * sizeof *counts * PAGE, SCI_COHERENT);
    signal(SIGALRM, tick);
    long sums[2] = {0};
    errno = EDOM;
    while (own_ticks < 100) {
        const long before = own_ticks;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + before}}, NULL);
        for (; own_ticks == before; ++sums[0]) ++counts[0];
    }
    CHECK(errno == EDOM);
    sums[1] = own_ticks;
    MUST(sci_reduce(sci_world(), sums, sums, 2, SCI_INT64, SCI_SUM));
    CHECK(counts[0] == sums[0] && counts[PAGE] == sums[1]);
}

/* The child sees a later store, or nothing at all. */
static void forked(void) {
    const int spans = spans_hosts();
    int go[2], status;
    memory = absent(100, 0);
    CHECK(pipe(go) == 0 && memory[0] == ' ');
    signal(SIGSEGV, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) _exit(read(go[0], &status, 1) == 1 && has_pattern(memory, 100) ? 0 : 1);
    absent(100, 1);
    CHECK(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child);
    CHECK(spans ? WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV : status == 0);
}

/* On the last rank, the place where the segment would go is in use. */
static void taken(void) {
    char* usual;
    sci_distr_seg_p segment;
    MUST(sci_create_block_seg(sci_world(), (void**)&usual, MIB, 1, SCI_COHERENT, &segment));
    MUST(sci_destroy_distr_seg(segment));
    char* const own = usual + 8 * PAGE;
    if (rank == ranks - 1) {
        CHECK(mmap(own, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
                   0) == own);
        fill_pattern(own, PAGE);
    }
    char **const other = shared(MIB, SCI_COHERENT), *const self = (char*)other;
    if (rank == 0) other[PAGE] = self;
    barrier();
    CHECK(self != usual && other[PAGE] == self && (rank < ranks - 1 || has_pattern(own, PAGE)));
}

static int count_mappings(void) {
    FILE* const list = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int next; (next = getc(list)) != EOF;) count += next == '\n';
    fclose(list);
    return count;
}

static int most_mappings(void) {
    FILE* const limit = fopen("/proc/sys/vm/max_map_count", "r");
    int most = 0;
    CHECK(fscanf(limit, "%d", &most) == 1);
    fclose(limit);
    return most;
}

/* Every other page of 280 MiB would be 70,000 mappings if each had rights of its own. */
static void scattered(void) {
    const long pages = 70000;
    sci_distr_seg_p segment;
    size_t sizes[64] = {pages * PAGE};
    char* base;
    MUST(sci_create_distr_seg(sci_world(), (void**)&base, sizes, &segment));
    for (long page = 0; rank == 1 && page < pages; page += 2) {
        base[page * PAGE] = pattern_at(page);
        if (page % 8192 == 0) CHECK(count_mappings() < most_mappings() / 3 * 2);
    }
    barrier();
    for (long page = 0; rank == 0 && page < pages; page += 2) CHECK(base[page * PAGE] == pattern_at(page));
    MUST(sci_destroy_distr_seg(segment));
}

/* The program has taken nearly all the mappings that there are. */
static void crowded(void) {
    const long most = 1L << 17;
    memory = absent(0, 0);
    char* const hoard =
        mmap(NULL, most * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    long page = 1;
    while (page < most && mprotect(hoard + page * PAGE, PAGE, PROT_READ) == 0) page += 2;
    munmap(hoard, 100 * PAGE);
    char* const theirs = buffer_of(rank + 1);
    for (page = 0; page < 1000; page += 2) theirs[page * PAGE] = pattern_at(page);
    barrier();
    for (page = 0; page < 1000; page += 2) CHECK(memory[page * PAGE] == pattern_at(page));
    munmap(hoard, most * PAGE);
}

/* The rest end the job. */

static void report_letters(void) { puts(has_pattern(memory, 100) ? "intact" : "garbled"); }

static void* outlive(void* main_thread) {
    pthread_join((pthread_t)main_thread, NULL);
    memory = absent(100, 1);
    atexit(report_letters);
    return NULL;
}

static void main_thread_exits(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive, (void*)pthread_self());
    pthread_exit(NULL);
}

static void crashes(void) {
    CHECK(has_pattern(absent(100, 1), 100));
    if (rank == 1) *nowhere = 1;
}

static void crash_again(int signal) {
    if (write(STDOUT_FILENO, "caught\n", 7) == 7) *nowhere = signal;
}

static void crashes_in_handler(void) {
    signal(SIGSEGV, crash_again);
    crashes();
}

static void crashes_blocked(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    crashes_in_handler();
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"handlers", handlers},
                                        {"overflow", overflow},
                                        {"blocked", blocked},
                                        {"pending", pending},
                                        {"interrupted", interrupted},
                                        {"forked", forked},
                                        {"taken", taken},
                                        {"scattered", scattered},
                                        {"crowded", crowded},
                                        {"main_thread_exits", main_thread_exits},
                                        {"crashes", crashes},
                                        {"crashes_in_handler", crashes_in_handler},
                                        {"crashes_blocked", crashes_blocked}};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return RUN_CASES(cases);
}
