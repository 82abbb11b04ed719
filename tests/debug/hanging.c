/* hanging HOW: jobs to look at while they run. The scenarios find lines by their comments. */
#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <yasmin.h>

static int rank;
static const int constant = 1;
static const int* volatile read_only = &constant;

static void await_file(const char* name) {
    while (access(name, F_OK) != 0) usleep(10000); /* slow rank */
}

/* Ends in a tail jump, as the call itself might. */
__attribute__((noinline)) static void take(sci_mutex_t* mutex) { sci_mutex_lock(mutex); }

/* Rank 1 keeps the lock, rank 2 wants it, and the others wait for both. */
static void with_lock(sci_mutex_t* mutex) {
    if (rank == 0) take(mutex);
    if (rank == 0) sci_mutex_unlock(mutex);
    sci_barrier(sci_world());
    if (rank == 1) take(mutex);
    sci_barrier(sci_world());
    if (rank == 1) await_file("go");
    if (rank == 2) take(mutex);
    if (rank == 1 || rank == 2) sci_mutex_unlock(mutex);
    sci_barrier(sci_world()); /* last barrier */
}

static void in_halves(void) {
    sci_group_p half;
    sci_group_split(sci_world(), rank % 2, rank, &half);
    if (rank == 3) await_file("go");
    sci_barrier(half);
    await_file("go");
}

static int with_shmem(void) {
    static long flag;
    shmem_init();
    if (shmem_my_pe() == 0) shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
    shmem_barrier_all();
    return 0;
}

__attribute__((noinline)) void after_faults(int sum) { printf("rank %d has %d\n", rank, sum); }

static void with_faults(volatile int* numbers, int count, int ends_badly) {
    if (rank == 0) {
        for (int i = 0; i < count; ++i) numbers[i] = 1;
    }
    sci_barrier(sci_world());
    int sum = 0;
    for (int i = 0; i < count; ++i) sum += numbers[i];
    sci_barrier(sci_world());
    after_faults(sum);
    if (ends_badly && rank == 1) *(int*)read_only = 2; /* bad store */
    sci_barrier(sci_world());
}

/* Rank 0 takes a page from rank 1 when the file "go" appears. */
static void with_overwriting(volatile int* number) {
    sci_barrier(sci_world());
    if (rank == 1) after_faults(*number);
    if (rank == 0) await_file("go");
    if (rank == 0) *number = 7;
    fprintf(stderr, "rank %d then has %d\n", rank, *number);
}

int main(int argc, char** argv) {
    enum { COUNT = 8192 };
    const char* how = argv[argc - 1];
    if (strcmp(how, "shmem") == 0) return with_shmem();
    sci_init(NULL, NULL);
    rank = sci_get_rank(sci_world());
    void* base;
    sci_distr_seg_p segment;
    sci_create_block_seg(sci_world(), &base, COUNT * sizeof(int), 1, SCI_COHERENT, &segment);
    if (strcmp(how, "lock") == 0) with_lock(base);
    if (strcmp(how, "halves") == 0) in_halves();
    if (strcmp(how, "overwriting") == 0) with_overwriting(base);
    if (strstr(how, "faults")) with_faults(base, COUNT, strcmp(how, "bad-faults") == 0);
    return sci_finalize();
}
