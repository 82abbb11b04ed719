#include <stdio.h>
#include <yasmin.h>

#include "team.h"

_Thread_local int worker;
int workers;

static int kind, array_count;
static sci_distr_seg_p arrays[MOST_SHARED_ARRAYS];

void run_team(int setting, void (*work)(void)) {
    sci_init(NULL, NULL);
    kind = setting;
    worker = sci_get_rank(sci_world());
    workers = sci_get_groupsize(sci_world());
    work();
    sci_finalize();
}

void barrier(void) { sci_barrier(sci_world()); }

void* shared_array(size_t count, size_t size, enum Dealing dealing) {
    void* start = NULL;
    const int code = (dealing == IN_RUNS ? sci_create_block_seg : sci_create_cyclic_seg)(
        sci_world(), &start, count, size, kind, &arrays[array_count++]);
    if (code == SCI_OK) return start;
    fprintf(stderr, "kernels: %s\n", sci_strerror(code));
    sci_abort(1);
}

void free_shared_arrays(void) {
    while (array_count > 0) sci_destroy_distr_seg(arrays[--array_count]);
}
