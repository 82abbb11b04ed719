/* Runs one whole program, and prints its time as "ms". PERCENT scales its work.
 *
 *     whole NAME [PERCENT]
 *     whole-pthreads NAME [PERCENT [THREADS]] */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../measure.h"
#include "programs.h"

#define PROGRAM(name) \
    { #name, name }
static const struct Program {
    const char* name;
    void (*run)(void);
} programs[] = {PROGRAM(bfs),
                PROGRAM(bystander),
                PROGRAM(cg_large),
                PROGRAM(cg_small),
                PROGRAM(columns),
                PROGRAM(hash_atomic),
                PROGRAM(hash_buckets),
                PROGRAM(hash_striped),
                PROGRAM(particles),
                PROGRAM(pipeline),
                PROGRAM(queue),
                PROGRAM(rings),
                PROGRAM(short_steps),
                PROGRAM(stealing),
                PROGRAM(tree),
                PROGRAM(union_find),
                {0}};

static const struct Program* chosen = programs;
static int percent;

size_t scaled(size_t usual) { return (usual * percent + 99) / 100; }

void await_count(const atomic_long* word, long value) {
    for (unsigned spins = 1; *word < value; ++spins) {
        if (spins % 1024 == 0) sched_yield();
    }
}

static void run_chosen(void) {
    chosen->run();
    free_shared_arrays();
    if (worker == 0) report("ms", timed_ms());
}

int main(int argc, char** argv) {
    while (chosen->name && (argc < 2 || strcmp(chosen->name, argv[1]) != 0)) ++chosen;
    percent = argc > 2 ? atoi(argv[2]) : 100;
    if (!chosen->name || percent < 1) {
        fputs("usage: whole NAME [PERCENT], or whole-pthreads NAME [PERCENT [THREADS]]\nnames:", stderr);
        for (chosen = programs; chosen->name; ++chosen) fprintf(stderr, " %s", chosen->name);
        return fputs("\n", stderr), 2;
    }
#ifdef TEAM_OF_THREADS
    run_team(argc > 3 ? atoi(argv[3]) : 1, run_chosen);
#else
    run_team(SCI_COHERENT, run_chosen);
#endif
    return 0;
}
