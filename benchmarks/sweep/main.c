/*     sweep KIND [PART...]      KIND is the number of a kind of segment */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../measure.h"
#include "sweep.h"

int rank, ranks, kind;
size_t part_size;
static sci_distr_seg_p parts;
static char* base;

void check(int holds, const char* what) {
    if (holds) return;
    fprintf(stderr, "sweep: wrong result in %s\n", what);
    exit(1);
}

void create_parts(size_t size) {
    part_size = size;
    check(sci_create_block_seg(sci_world(), (void**)&base, ranks, size, kind, &parts) == 0, "creation");
    memset(part_of(rank), 1, size);
    sci_barrier(sci_world());
}

void create_zeroes(size_t size) {
    create_parts(size);
    memset(part_of(rank), 0, size);
}

char* part_of(int member) { return base + member % ranks * part_size; }
void destroy_parts(void) { sci_destroy_distr_seg(parts); }

/* The same in every rank. */
static double slowest_since(double start) {
    double time = now() - start;
    sci_reduce(sci_world(), &time, &time, 1, SCI_DOUBLE, SCI_MAX);
    return time;
}

void time_once(const char* name, void (*work)(void), double units) {
    sci_barrier(sci_world());
    const double start = now();
    work();
    sci_barrier(sci_world());
    if (rank == 0) report(name, (now() - start) / units);
}

void time_steps(const char* name, void (*step)(long number)) {
    enum { LONG_ENOUGH = 10000 };
    for (long count = 1, number = 0;; count *= 2) {
        sci_barrier(sci_world());
        const double start = now();
        for (long i = 0; i < count; ++i) step(number++);
        const double time = slowest_since(start);
        if (time < LONG_ENOUGH || count == 1) continue;
        if (rank == 0) report(name, time / (double)count);
        return;
    }
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } all[] = {{"walks", sweep_walks},
               {"large", sweep_large_walks},
               {"segments", sweep_segments},
               {"copies", sweep_copies},
               {"files", sweep_files},
               {"heap", sweep_heap},
               {"locks", sweep_locks},
               {"atomics", sweep_atomics},
               {"collectives", sweep_collectives},
               {"spinning", sweep_spinning},
               {"cxx", sweep_cxx}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    sci_init(&argc, &argv);
    rank = sci_get_rank(sci_world());
    ranks = sci_get_groupsize(sci_world());
    check(argc > 1 && sci_heap_create(0) == 0, "the start");
    kind = atoi(argv[1]);
    for (size_t part = 0; part < sizeof all / sizeof *all; ++part) {
        int chosen = argc == 2;
        for (int i = 2; i < argc; ++i) chosen |= strcmp(argv[i], all[part].name) == 0;
        if (chosen) all[part].run();
    }
    return sci_finalize();
}
