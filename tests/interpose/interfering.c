/* Ranks that are stopped from outside, or that start other programs. */
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "../runtime/subject.h"

enum { ROUNDS = 3 };

struct Words {
    _Alignas(PAGE) atomic_long count;
    _Alignas(PAGE) atomic_long round;
};

static struct Words* words;
static atomic_long counted;

static void* count(void* unused) {
    for (; words->round <= ROUNDS; ++counted) ++words->count;
    return unused;
}

static int is_stopped(pid_t process) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE* const file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1);
    fclose(file);
    return state == 'T';
}

/* Rank 0 stops rank 1, on its own host, whose threads keep reading one page and writing another. Meanwhile
 * rank 2, on another host, takes both away. */
static void stopped(void) {
    words = shared(sizeof *words, SCI_COHERENT);
    pid_t victim = getpid();
    MUST(sci_broadcast(sci_world(), &victim, sizeof victim, 1));
    sci_group_p others;
    MUST(sci_group_create(sci_world(), 2, (int[]){0, 2}, &others));
    if (rank == 1) {
        pthread_t second;
        pthread_create(&second, NULL, count, NULL);
        count(NULL);
        pthread_join(second, NULL);
    }
    for (int round = 1; others && round <= ROUNDS + 1; ++round) {
        if (rank == 0) {
            for (const long before = words->count; round <= ROUNDS && words->count < before + 100;)
                sched_yield();
            CHECK(kill(victim, SIGSTOP) == 0);
            while (!is_stopped(victim)) sched_yield();
        }
        MUST(sci_barrier(others));
        if (rank == 2) {
            ++words->count;
            ++counted;
            ++words->round;
        }
        MUST(sci_barrier(others));
        if (rank == 0) CHECK(kill(victim, SIGCONT) == 0);
    }
    long all = counted;
    MUST(sci_reduce(sci_world(), &all, &all, 1, SCI_INT64, SCI_SUM));
    CHECK(words->count == all);
}

static void tell_size(void) { printf("a job of %d\n", ranks); }

/* The last is a job of its own. */
static void starts_programs(void) {
    CHECK(system("interfering tell_size && exec interfering tell_size") == 0);
    CHECK(system("yrun -n 2 interfering tell_size") == 0);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"stopped", stopped}, {"tell_size", tell_size}, {"starts_programs", starts_programs}};
    return RUN_CASES(cases);
}
