#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "team.h"

static pthread_barrier_t everyone;
static void (*task)(void);
static struct {
    void* start;
    size_t size;
} arrays[MOST_SHARED_ARRAYS];
static _Thread_local int array_count;

static void* start(void* number) {
    worker = *(int*)number;
    task();
    return NULL;
}

void run_team(int setting, void (*work)(void)) {
    if (setting < 1 || setting > MOST_WORKERS) abort();
    pthread_t threads[setting];
    int numbers[setting];
    workers = setting;
    task = work;
    pthread_barrier_init(&everyone, NULL, workers);
    for (int i = 0; i < workers; ++i) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, start, &numbers[i]) != 0) abort();
    }
    for (int i = 0; i < setting; ++i) pthread_join(threads[i], NULL);
}

void barrier(void) { pthread_barrier_wait(&everyone); }

double sum_of(double own) {
    static double parts[2][MOST_WORKERS]; /* two sets, since a worker may be one sum ahead */
    static _Thread_local int set;
    set = !set;
    parts[set][worker] = own;
    barrier();
    double sum = 0;
    for (int i = 0; i < workers; ++i) sum += parts[set][i];
    return sum;
}

void* shared_block(size_t size) {
    void* block = calloc(1, size);
    if (!block) abort();
    return block;
}

void* shared_array(size_t count, size_t size, enum Dealing dealing) {
    (void)dealing;
    if (worker == 0) {
        arrays[array_count].size = count * size;
        arrays[array_count].start =
            mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (arrays[array_count].start == MAP_FAILED) abort();
    }
    barrier();
    return arrays[array_count++].start;
}

void free_shared_arrays(void) {
    barrier();
    for (; array_count > 0; --array_count) {
        if (worker == 0) munmap(arrays[array_count - 1].start, arrays[array_count - 1].size);
    }
}
