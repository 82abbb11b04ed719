/* Symmetric global and static variables. It is built in several ways. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pes.h"

long initialised = 41;
static long zeroed, set_early;
static char vast[128 * MIB];
static const long constant[] = {5, 6};
static const char* const relocated[] = {"text"};

static void reach_each_kind(void) {
    CHECK(initialised == 41 && set_early == 7 && vast[sizeof vast / 2] == 9);
    shmem_barrier_all();
    shmem_atomic_add(&initialised, rank, next_pe());
    shmem_p(&zeroed, rank + 1, next_pe());
    shmem_p(&vast[sizeof vast - 1], 3, next_pe());
    shmem_barrier_all();
    CHECK(initialised == 41 + previous_pe() && zeroed == previous_pe() + 1 && vast[sizeof vast - 1] == 3);
    CHECK(shmem_g(&set_early, next_pe()) == 7 && shmem_g(&constant[1], next_pe()) == 6);
    CHECK(shmem_addr_accessible(relocated, next_pe()));
}

static void fork_a_child(void) {
    int go[2], status = -1;
    char byte = 0;
    CHECK(pipe(go) == 0);
    set_early = 1;
    const pid_t child = fork();
    if (child == 0) {
        const int unchanged = read(go[0], &byte, 1) == 1 && set_early == 1 && vast[sizeof vast / 2] == 9;
        set_early = 3, vast[0] = 3;
        if (fork() == 0) _exit(set_early != 3);
        _exit(!unchanged || wait(&status) < 0 || status != 0);
    }
    set_early = 2;
    CHECK(write(go[1], &byte, 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    shmem_barrier_all();
    CHECK(set_early == 2 && vast[0] == 0 && shmem_g(&set_early, next_pe()) == 2);
}

static void unused_zeroes_take_no_memory(void) {
    unsigned char present[64];
    char* start = vast + MIB - (uintptr_t)vast % PAGE;
    CHECK(mincore(start, sizeof present * PAGE, present) == 0);
    for (size_t page = 0; page < sizeof present; ++page) CHECK(!(present[page] & 1));
}

int main(int argc, char** argv) {
    static const struct Case cases[] = {
        {"reach_each_kind", reach_each_kind},
        {"fork_a_child", fork_a_child},
        {"unused_zeroes_take_no_memory", unused_zeroes_take_no_memory},
    };
    set_early = 7;
    vast[sizeof vast / 2] = 9;
    const int status = RUN_SHMEM_CASES(cases);
    CHECK(vast[sizeof vast / 2] == 9); /* they outlive shmem_finalize */
    return status;
}
