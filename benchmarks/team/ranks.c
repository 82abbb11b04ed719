#include <yasmin.h>

#include "team.h"

static int kind, array_count;
static sci_distr_seg_p arrays[MOST_SHARED_ARRAYS];

void run_team(int setting, void (*work)(void)) {
    sci_init(NULL, NULL);
    kind = setting;
    worker = sci_get_rank(sci_world());
    workers = sci_get_groupsize(sci_world());
    if (sci_heap_create(1 << 26) != SCI_OK) sci_abort_with(sci_last_error());
    work();
    sci_finalize();
}

void barrier(void) { sci_barrier(sci_world()); }

double sum_of(double own) {
    sci_reduce(sci_world(), &own, &own, 1, SCI_DOUBLE, SCI_SUM);
    return own;
}

void* shared_block(size_t size) {
    void* block = sci_heap_calloc(worker, 1, size);
    if (!block) sci_abort_with("out of memory");
    return block;
}

void* shared_array(size_t count, size_t size, enum Dealing dealing) {
    void* start = NULL;
    const int code = (dealing == IN_RUNS ? sci_create_block_seg : sci_create_cyclic_seg)(
        sci_world(), &start, count, size, kind, &arrays[array_count++]);
    if (code == SCI_OK) return start;
    sci_abort_with(sci_strerror(code));
}

void free_shared_arrays(void) {
    while (array_count > 0) sci_destroy_distr_seg(arrays[--array_count]);
}
