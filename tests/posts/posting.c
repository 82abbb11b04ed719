/* Checks the promises of sci_post. */
#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../runtime/subject.h"

enum { MOST_THREADS = 64 };

static long calls; /* plain, since functions run one at a time */

static int next_rank(void) { return (rank + 1) % ranks; }

static long sum_of(long value) {
    MUST(sci_reduce(sci_world(), &value, &value, 1, SCI_INT64, SCI_SUM));
    return value;
}

/* After a barrier: checks the calls of all ranks together, and starts counting again. */
static void expect_calls(long expected) {
    const long own = calls;
    calls = 0;
    CHECK(sum_of(own) == expected);
}

static void count(const void* argument, size_t size) {
    (void)argument, (void)size;
    ++calls;
}

/* ---- Arguments and their order ---- */

struct Numbered {
    long poster, number;
};
static long last_number[MOST_THREADS];
static atomic_int running;

static void take_numbered(const void* argument, size_t size) {
    const struct Numbered* call = argument;
    CHECK(atomic_fetch_add(&running, 1) == 0 && (uintptr_t)argument % 8 == 0);
    CHECK(call->number == ++last_number[call->poster]);
    for (size_t i = sizeof *call; i < size; ++i)
        CHECK(((const unsigned char*)argument)[i] == (i + size) % 251);
    ++calls;
    atomic_fetch_sub(&running, 1);
}

static void post_numbered(int to, long poster, long number, size_t size) {
    unsigned char* bytes = malloc(size);
    memcpy(bytes, &(struct Numbered){poster, number}, sizeof(struct Numbered));
    for (size_t i = sizeof(struct Numbered); i < size; ++i) bytes[i] = (i + size) % 251;
    MUST(sci_post(to, take_numbered, bytes, size));
    free(bytes);
}

static void peek_at_next(const void* argument, size_t size) {
    const long* next = sci_post_peek(argument, 3);
    CHECK(size == 3 * sizeof(long) && sci_post_peek(argument, 0) == argument);
    CHECK(!sci_post_peek(argument, SIZE_MAX / 8) && !sci_post_peek(&calls, 1));
    CHECK(!next || (*next == *(const long*)argument + 3 && *next < 1000));
    calls += next != NULL;
}

static void peeking(void) {
    for (long i = 0; i < 1000; ++i) MUST(sci_post(next_rank(), peek_at_next, (long[3]){i}, 3 * sizeof i));
    for (long i = 1000; i < 1010; ++i) MUST(sci_post(next_rank(), count, (long[3]){i}, 3 * sizeof i));
    barrier();
    CHECK(calls > 10 && !sci_post_peek(&calls, 0));
    calls = 0;
    barrier();
}

static void take_short(const void* argument, size_t size) {
    CHECK(memcmp(argument, "abcdefghijklmnop", size) == 0);
    calls += (long)size + 1;
}

static void sizes(void) {
    const size_t each[] = {16, 17, 4080, 4081, 65519, 65520, 65521, 24, 24, 3 * MIB + 5, 16};
    const long kinds = sizeof each / sizeof *each;
    memset(last_number, 0, sizeof last_number);
    barrier();
    for (int to = 0; to < ranks; ++to) {
        for (long i = 0; i < kinds; ++i) post_numbered(to, rank, i + 1, each[i]);
        for (size_t size = 0; size < 16; ++size) MUST(sci_post(to, take_short, "abcdefghijklmnop", size));
        MUST(sci_post(to, count, NULL, 0));
    }
    barrier();
    expect_calls((kinds + 136 + 1) * ranks * ranks);
}

enum { FROM_EACH_THREAD = 20000 };

static void* post_to_all(void* thread) {
    for (long number = 1; number <= FROM_EACH_THREAD; ++number) {
        for (int to = 0; to < ranks; ++to) post_numbered(to, (long)thread, number, 16 + number / 100 % 3 * 5);
    }
    return NULL;
}

static void threads(void) {
    for (int round = 0; round < 2; ++round) {
        memset(last_number, 0, sizeof last_number);
        barrier();
        in_two_threads(post_to_all);
        expect_calls(2L * FROM_EACH_THREAD * ranks * ranks);
    }
}

/* ---- Termination ---- */

static void branch(const void* argument, size_t size) {
    const int depth = *(const int*)argument - 1;
    CHECK(atomic_fetch_add(&running, 1) == 0);
    for (int i = 0; i < 2 && depth > 0; ++i) MUST(sci_post((int)((calls + i) % ranks), branch, &depth, size));
    ++calls;
    atomic_fetch_sub(&running, 1);
}

static void pass_on(const void* argument, size_t size) {
    const int left = *(const int*)argument - 1;
    if (left > 0) MUST(sci_post(next_rank(), pass_on, &left, size));
    ++calls;
}

/* One function posts more than any buffer holds. */
static void burst(const void* argument, size_t size) {
    (void)argument, (void)size;
    static const char bytes[1000];
    for (int i = 0; i < 8000; ++i) MUST(sci_post(i % 2 ? rank : next_rank(), count, bytes, sizeof bytes));
}

static void posts_of_posts(void) {
    for (int depth = 1; depth <= 17; depth += 4) {
        if (rank == depth % ranks) MUST(sci_post(0, branch, &depth, sizeof depth));
        barrier();
        expect_calls((1L << depth) - 1);
    }
    const int length = 200;
    if (rank == 0) MUST(sci_post(0, pass_on, &length, sizeof length));
    barrier();
    expect_calls(length);
    MUST(sci_post(next_rank(), burst, NULL, 0));
    barrier();
    expect_calls(8000L * ranks);
}

static long phase;

static void check_phase(const void* argument, size_t size) {
    (void)size;
    CHECK(*(const long*)argument == phase);
    ++calls;
}

/* A call never runs before its rank has left the collective calls that its poster had left. */
static void phases(void) {
    for (int round = 0; round < 100; ++round) {
        if (round % 2) sum_of(0);
        ++phase;
        for (int to = 0; to < ranks; ++to) MUST(sci_post(to, check_phase, &phase, sizeof phase));
        barrier();
        CHECK(calls == ranks);
        calls = 0;
    }
}

static atomic_bool stops;
static void do_nothing(const void* argument, size_t size) { (void)argument, (void)size; }

static void* post_until_stopped(void* unused) {
    while (!stops) {
        MUST(sci_post(next_rank(), do_nothing, NULL, 0));
        usleep(20);
    }
    return unused;
}

/* Barriers end, and wait for what came before them, although another thread never stops posting. */
static void background(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, post_until_stopped, NULL) == 0);
    const int length = 5;
    for (int round = 0; round < 20; ++round) {
        MUST(sci_post(next_rank(), pass_on, &length, sizeof length));
        barrier();
        expect_calls((long)length * ranks);
    }
    stops = 1;
    pthread_join(thread, NULL);
}

/* ---- Delivery without a barrier ---- */

static void raise_flag(const void* argument, size_t size) {
    (void)size;
    atomic_fetch_add(*(atomic_long* const*)argument, 1);
}

/* The poster makes no further call, and the others wait in a collective call that is no barrier. */
static void left_behind(void) {
    if (ranks == 1) return;
    atomic_long* flag = shared(PAGE, SCI_COHERENT);
    for (long round = 1; rank == 0 && round <= 5; ++round) {
        for (int i = 0; i < 3; ++i) MUST(sci_post(ranks - 1, raise_flag, &flag, sizeof flag));
        while (*flag < 3 * round) usleep(100);
        usleep(round * 1000);
    }
    sum_of(0);
}

/* ---- Bounds ---- */

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* 128 MiB go to a rank that is busy for longer than the deadlock detector needs. */
static void bounded(void) {
    static const char bytes[1024];
    const long before = peak_kib(), each = 128 << 10;
    if (rank == ranks - 1) usleep(1200000);
    for (long i = 0; rank == 0 && i < each; ++i) MUST(sci_post(ranks - 1, count, bytes, sizeof bytes));
    barrier();
    expect_calls(each);
    CHECK(peak_kib() - before < 24 << 10);
}

/* ---- Memory ---- */

struct Words {
    long* at;
    long value;
};

static void check_and_reply(const void* argument, size_t size) {
    (void)size;
    const struct Words* words = argument;
    CHECK(words->at[0] == words->value);
    const long reply = -words->value;
    sci_memcpy(words->at + PAGE / sizeof(long) * (next_rank() - rank) + 1, &reply, sizeof reply);
}

/* A function sees what its poster wrote, and after the barrier everybody sees what the function wrote. */
static void visibility(void) {
    for (int kind = SCI_COHERENT; kind <= SCI_EXPLICIT; ++kind) {
        long* base = shared((size_t)ranks * PAGE, kind);
        for (long round = 1; round <= 10; ++round) {
            const struct Words words = {base + PAGE / sizeof(long) * next_rank(), round};
            sci_memcpy(words.at, &round, sizeof round);
            if (kind == SCI_RELEASE) MUST(sci_flush());
            MUST(sci_post(next_rank(), check_and_reply, &words, sizeof words));
            barrier();
            CHECK(base[PAGE / sizeof(long) * rank + 1] == -round);
            barrier();
        }
    }
}

/* ---- Libraries ---- */

/* The second library usually gets the addresses that the first had. */
static void libraries(void) {
    long* sums = shared(ranks * sizeof(long), SCI_COHERENT);
    const char* names[] = {"libposted_library1.so", "libposted_library2.so"};
    for (int i = 0; i < 2; ++i) {
        char path[4096] = "";
        CHECK(readlink("/proc/self/exe", path, sizeof path - 32) > 0);
        snprintf(strrchr(path, '/'), 32, "/%s", names[i]);
        void* library = dlopen(path, RTLD_NOW);
        CHECK(library);
        long* sum = sums + next_rank();
        MUST(sci_post(next_rank(), (sci_post_fn)dlsym(library, "add_number"), &sum, sizeof sum));
        barrier();
        CHECK(sums[rank] == (i == 0 ? 1 : 3));
        barrier();
        dlclose(library);
    }
}

static void say_last(const void* argument, size_t size) {
    const int left = *(const int*)argument - 1;
    if (left > 0) MUST(sci_post(next_rank(), say_last, &left, size));
    if (left == 0) puts("the last call has run");
}

int main(int argc, char** argv) {
    if (argc == 2 && strncmp(argv[1], "ends_by_", 8) == 0) {
        join_job(&argc, &argv);
        if (rank == 0) MUST(sci_post(next_rank(), say_last, &(int){20}, sizeof(int)));
        return strcmp(argv[1], "ends_by_finalize") == 0 ? sci_finalize() : 0;
    }
    const struct Case cases[] = {{"bounded", bounded},         {"sizes", sizes},
                                 {"threads", threads},         {"posts_of_posts", posts_of_posts},
                                 {"phases", phases},           {"background", background},
                                 {"left_behind", left_behind}, {"visibility", visibility},
                                 {"libraries", libraries},     {"peeking", peeking}};
    return RUN_CASES(cases);
}
