/* Jobs that end badly, or just unusually. The last rank is the one at fault. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "subject.h"

static int is_last(void) { return rank == ranks - 1; }

/* The other ranks wait for the last in each of the ways there are. */
static void while_others_wait(void (*action)(void)) {
    struct {
        sci_mutex_t mutex;
        volatile int flag;
    }* all = shared(sizeof *all, SCI_COHERENT);
    if (is_last()) MUST(sci_mutex_lock(&all->mutex));
    barrier();
    if (is_last()) action();
    if (rank % 3 == 0) barrier();
    if (rank % 3 == 1) sci_mutex_lock(&all->mutex);
    while (!all->flag) usleep(1000);
    CHECK(!"went on");
}

static void be_killed(void) { raise(SIGKILL); }
static void exit_with_3(void) { exit(3); }
static void abort_with_7(void) { sci_abort(7); }
static void abort_with_0(void) { sci_abort(0); }
static void return_early(void) { exit(0); }

static void killed(void) { while_others_wait(be_killed); }
static void fails(void) { while_others_wait(exit_with_3); }
static void aborts(void) { while_others_wait(abort_with_7); }
static void aborts_content(void) { while_others_wait(abort_with_0); }
static void finishes_early(void) { while_others_wait(return_early); }

static void leaves_subgroup(void) {
    sci_group_p pair;
    MUST(sci_group_create(sci_world(), 2, (int[]){0, ranks - 1}, &pair));
    if (rank == 0) sci_barrier(pair);
    CHECK(rank != 0);
    exit(0);
}

static void strays(void) {
    volatile char* base = shared(ranks * (size_t)PAGE, SCI_EXPLICIT);
    if (is_last()) base[5] = 1;
}

static void frees_twice(void) {
    MUST(sci_heap_create(0));
    void* block = sci_heap_malloc(0, 100);
    barrier(); /* or another rank might get the freed block, and be the one to free it twice */
    sci_heap_free(block);
    if (is_last()) sci_heap_free(block);
}

/* Rank 0, alone on its host, dies while the last two ranks pass around a page whose home is there. It has
 * much memory to unmap, so its server goes on serving for a while before it learns of the death. */
static void home_dies(void) {
    volatile long* page = shared(ranks * (size_t)PAGE, SCI_COHERENT);
    if (rank == 0) {
        page[0] = 42;
        CHECK(mmap(NULL, 256 * (size_t)MIB, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
    }
    barrier();
    if (rank == 0) usleep(100000), be_killed();
    while (rank < ranks - 2) pause();
    for (;; usleep(50)) {
        ++page[rank];
        CHECK(page[0] == 42);
    }
}

static char* parts;
static void read_at_exit(void) { printf("rank %d reads %d\n", rank, parts[(ranks - 1) * PAGE]); }

/* The last rank returns at once, and the others read its memory as late as can be. */
static void outlived(void) {
    parts = shared(ranks * (size_t)PAGE, SCI_COHERENT);
    parts[rank * PAGE] = 42;
    barrier();
    if (!is_last()) usleep(200000);
    atexit(read_at_exit);
    exit(0);
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {{"killed", killed},
                                        {"fails", fails},
                                        {"aborts", aborts},
                                        {"aborts_content", aborts_content},
                                        {"finishes_early", finishes_early},
                                        {"leaves_subgroup", leaves_subgroup},
                                        {"strays", strays},
                                        {"frees_twice", frees_twice},
                                        {"home_dies", home_dies},
                                        {"outlived", outlived}};
    return RUN_CASES(cases);
}
