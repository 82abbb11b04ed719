/* The heap, locks, atomics and collectives. Every rank makes each call at once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sweep.h"

enum { LIVE_BLOCKS = 300000, MANY_LOCKS = 65000 };

static sci_heap_p heap;

static void* allocate(int home, size_t size) {
    void* const block = sci_group_heap_malloc(heap, home, size);
    check(block != NULL, "an allocation");
    return block;
}
static void allocate_here(long number) { sci_heap_free(allocate(rank, 1 + number % 900)); }
static void allocate_there(long number) { sci_heap_free(allocate(rank + 1, 1 + number % 900)); }
static void allocate_large(long number) { sci_heap_free(allocate(rank, 3000000 + number % 900)); }
static void clear_large(long number) {
    sci_heap_free(sci_group_heap_calloc(heap, rank, 3000, 1000 + number % 9));
}

static void grow_by_realloc(void) {
    char* block = allocate(rank, 1);
    for (size_t size = 1000; size <= 10000000; size += 1000)
        (block = sci_heap_realloc(block, size))[size - 1] = 1;
    sci_heap_free(block);
}

struct Link {
    struct Link* next;
    long payload[4];
};
static struct Link* list;

static void build_list(void) {
    list = NULL;
    for (int i = 0; i < LIVE_BLOCKS; ++i) {
        struct Link* const link = allocate(rank, sizeof *link);
        link->next = list;
        list = link;
    }
}
static void walk_list(void) {
    int length = 0;
    for (struct Link* link = list; link; link = link->next) ++length;
    check(length == LIVE_BLOCKS, "a list");
}
static void free_list(void) {
    for (struct Link* next; list; list = next) next = list->next, sci_heap_free(list);
}

void sweep_heap(void) {
    check(sci_group_heap_create(sci_world(), 0, kind, &heap) == 0, "a heap");
    time_steps("malloc_and_free_here", allocate_here);
    time_steps("malloc_and_free_there", allocate_there);
    time_steps("malloc_and_free_3MB", allocate_large);
    time_steps("calloc_and_free_3MB", clear_large);
    time_once("realloc_by_1000_to_10MB", grow_by_realloc, 10000);
    time_once("build_a_list/link", build_list, LIVE_BLOCKS);
    void* lists[ranks];
    sci_allgather(sci_world(), &list, sizeof(void*), lists);
    list = lists[(rank + 1) % ranks];
    time_once("walk_a_neighbours_list/link", walk_list, LIVE_BLOCKS);
    time_once("free_a_neighbours_list/link", free_list, LIVE_BLOCKS);
    sci_group_heap_destroy(heap);
}

struct Guarded {
    sci_mutex_t mutex;
    sci_rwlock_t rwlock;
    sci_cond_t changed;
    long count;
};

static struct Guarded* guarded(int home, long index) { return (struct Guarded*)part_of(home) + index; }
static void increment(struct Guarded* shared) {
    sci_mutex_lock(&shared->mutex);
    ++shared->count;
    sci_mutex_unlock(&shared->mutex);
}
static void lock_own(long number) { increment(guarded(rank, number % 2)); }
static void lock_each_of_own(long number) { increment(guarded(rank, number % MANY_LOCKS)); }
static void lock_the_same(long number) { increment(guarded(0, number % 1)); }
static void lock_any(long number) { increment(guarded((int)(random() % ranks), number * 7919 % MANY_LOCKS)); }

static void mostly_read(long number) {
    struct Guarded* const shared = guarded(0, 0);
    const int writes = number % 100 == 99;
    (writes ? sci_rwlock_wrlock : sci_rwlock_rdlock)(&shared->rwlock);
    if (writes) ++shared->count;
    sci_rwlock_unlock(&shared->rwlock);
}

static void await_turn(long number) {
    struct Guarded* const shared = guarded(0, 0);
    sci_mutex_lock(&shared->mutex);
    while (shared->count != number * ranks + rank) sci_cond_wait(&shared->changed, &shared->mutex);
    ++shared->count;
    sci_cond_broadcast(&shared->changed);
    sci_mutex_unlock(&shared->mutex);
}

static void time_on_zeroes(const char* name, void (*step)(long)) {
    create_zeroes(MANY_LOCKS * sizeof(struct Guarded));
    time_steps(name, step);
    destroy_parts();
}

void sweep_locks(void) {
    time_on_zeroes("lock_own", lock_own);
    time_on_zeroes("lock_each_of_65000_own", lock_each_of_own);
    time_on_zeroes("lock_any_of_65000", lock_any);
    time_on_zeroes("lock_the_same", lock_the_same);
    time_on_zeroes("rwlock_1%_writes", mostly_read);
    time_on_zeroes("condition_round_of_turns", await_turn);
}

static sci_counter_p counter;

static void add_own(long number) { sci_atomic_add64(part_of(rank) + 8192, number); }
static void add_the_same(long number) { sci_atomic_add64(part_of(0), number); }
static void add_anywhere(long number) {
    sci_atomic_add64(part_of(0) + random() % (ranks * part_size / 8) * 8, number);
}
static void claim(long number) { sci_counter_next(counter, 1 + number % 3); }

void sweep_atomics(void) {
    time_on_zeroes("atomic_add_own", add_own);
    time_on_zeroes("atomic_add_the_same", add_the_same);
    time_on_zeroes("atomic_add_anywhere", add_anywhere);
    sci_counter_create(sci_world(), &counter);
    time_steps("counter_next", claim);
    sci_counter_destroy(counter);
}

static char *mine, *everyones;
static size_t bytes;

static void barrier(long number) { (void)number, sci_barrier(sci_world()); }
static void broadcast(long number) { sci_broadcast(sci_world(), mine, bytes, (int)(number % ranks)); }
static void gather(long number) { (void)number, sci_allgather(sci_world(), mine, bytes, everyones); }
static void sum(long number) {
    (void)number, sci_reduce(sci_world(), mine, everyones, bytes / 8, SCI_DOUBLE, SCI_SUM);
}
static void split(long number) {
    sci_group_p half;
    sci_group_split(sci_world(), (int)((rank + number) % 2), 0, &half);
    sci_group_free(half);
}

void sweep_collectives(void) {
    static const size_t sizes[] = {24, 5000, 11000000};
    static const struct {
        const char* name;
        void (*step)(long);
    } calls[] = {{"broadcast", broadcast}, {"reduce", sum}, {"allgather", gather}};
    time_steps("barrier", barrier);
    time_steps("split_and_free", split);
    mine = calloc(1, sizes[2]);
    everyones = calloc(ranks, sizes[2]);
    for (int i = 0; i < 9; ++i) {
        char name[64];
        bytes = sizes[i % 3];
        snprintf(name, sizeof name, "%s_%zu", calls[i / 3].name, bytes);
        time_steps(name, calls[i / 3].step);
    }
    free(mine);
    free(everyones);
}
